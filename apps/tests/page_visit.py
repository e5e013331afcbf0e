"""What the cases of page_cases.py work with."""

import os
from dataclasses import dataclass, field

from confluent_kafka import Producer
from playwright.sync_api import Locator, Page, expect

_VALUE = "card-4111111111111111"
TOKEN = os.environ.get("TROUPE_HTTP_TOKEN", "")
PATIENCE_MS = 60_000


@dataclass
class Visit:
    """An operator's browser on the page, and the means to give the consumer work."""

    page: Page
    url: str
    broker: str
    producer: Producer
    topic: str
    pid: int
    requests: list[str] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    """What the console has shown. A case removes those that it expects."""

    def open(self) -> None:
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("console", lambda line: self.errors.append(line.text) if line.type == "error" else None)
        self.page.goto(self.url)
        expect(self.page.get_by_text("Ready", exact=True)).to_be_visible()

    def send(self, partition: int, key: str = "ada", times: int = 1, **headers: str) -> None:
        for _ in range(times):
            self.producer.produce(self.topic, _VALUE, key, partition, headers={**headers})
        assert self.producer.flush(PATIENCE_MS / 1000) == 0

    def region(self, name: str) -> Locator:
        return self.page.get_by_role("region", name=name, exact=True)

    def rows(self) -> Locator:
        return self.page.locator("#partitions tbody tr")

    def row(self, partition: int) -> Locator:
        return self.rows().filter(has_text=self.name(partition))

    def name(self, partition: int) -> str:
        return f"{self.topic}[{partition}]"

    def confirm(self, verb: str, *, here_only: bool = False) -> None:
        dialog = self.page.get_by_role("dialog")
        dialog.get_by_label("Token").fill(TOKEN)
        if here_only:
            dialog.get_by_label("For the whole group").uncheck()
            expect(dialog).to_contain_text("for this process only")
        dialog.get_by_role("button", name=verb).click()
        expect(dialog).to_be_hidden()

    def press(self, button: str) -> None:
        self.page.get_by_role("button", name=button, exact=True).press("Enter")

    def check_no_secrets(self) -> None:
        status = self.page.request.get(f"{self.url}status").text()
        stored = self.page.evaluate("JSON.stringify([localStorage, sessionStorage, document.cookie, location.href])")
        seen = "\n".join([self.page.content(), status, stored, *self.requests])
        assert not [secret for secret in (_VALUE, TOKEN) if secret and secret in seen]

    def check_conduct(self) -> None:
        self.check_no_secrets()
        assert not [each for each in self.requests if not each.startswith(self.url)], self.requests
        assert not self.errors, self.errors

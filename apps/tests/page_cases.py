"""The steps of apps/tests/page. Usage: page_cases.py CASE URL BROKER TOPIC PID, of `planted` or the shop."""

import os
import re
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable

from confluent_kafka import Producer
from page_visit import PATIENCE_MS, TOKEN, Visit
from playwright.sync_api import expect, sync_playwright

_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def stuck_record(visit: Visit) -> None:
    page, attention = visit.page, visit.region("Attention")
    key, error = "<img src=x onerror=alert(1)>customer-42", "<script>alert(2)</script><u>no such account</u>"
    expect(attention).to_contain_text("Nothing needs attention")

    visit.send(2, times=17)
    visit.send(2, key, throw=error)
    visit.send(2, times=5)
    visit.send(1, times=30)
    expect(attention.get_by_role("heading")).to_have_text("1 record is stuck")
    facts = attention.get_by_role("definition")
    expect(facts).to_have_text(["payments[2]", "17", key, re.compile(r"\d"), re.compile(r"[1-9]"), "6"])
    expect(attention).to_contain_text("out of attempts")
    expect(attention.get_by_text(error)).to_be_in_viewport()
    expect(visit.rows().first).to_contain_text("payments[2]")
    expect(visit.region("Lag")).to_contain_text("6 records")
    tree = visit.region("Supervision tree").get_by_role("listitem").filter(has_text=error)
    expect(tree).to_have_text([re.compile(rf"^\s*{name}\s") for name in ("root", "app", "app/payments")])
    expect(tree.last).to_contain_text(re.compile(rf"\d restarts.*{re.escape(error)}", re.DOTALL))
    expect(visit.region("Recent rebalances").get_by_role("cell", name="4", exact=True)).to_be_visible()
    visit.check_no_secrets()

    attention.get_by_role("button", name="Send to dead letters").click()
    dialog = page.get_by_role("dialog", name="Dead-letter payments[2]@17?")
    expect(dialog).to_contain_text(key)
    expect(dialog).to_contain_text("TROUPE_HTTP_TOKEN")
    dialog.get_by_label("Token").fill("a guess")
    dialog.get_by_role("button", name="Dead-letter").click()
    expect(dialog.get_by_role("alert")).to_contain_text("That is not this consumer's token")
    expect(facts.first).to_have_text("payments[2]")
    dialog.get_by_label("Token").fill(TOKEN)
    dialog.get_by_role("button", name="Dead-letter").click()

    expect(attention).to_contain_text("Nothing needs attention")
    expect(visit.region("Recent dead letters")).to_contain_text(f"payments[2]@17 {key}")
    expect(visit.region("Lag").get_by_text("0 records")).to_be_visible()
    expect(visit.region("Routes").get_by_role("cell", name="53", exact=True)).to_be_visible()
    expect(page.locator("body img, body script, body u")).to_have_count(0)
    assert "401" in visit.errors.pop()


def controls(visit: Visit) -> None:
    page, keyboard, attention = visit.page, visit.page.keyboard, visit.region("Attention")
    visit.press("Pause payments[1]")
    keyboard.type(f"{TOKEN}\n")
    expect(attention).to_contain_text("1 partition paused payments[1]")
    expect(page.get_by_role("button", name="Resume payments[1]")).to_be_focused()
    visit.send(1, times=7)
    expect(visit.row(1).get_by_role("cell").nth(1)).to_have_text("7")

    # The token is known now, so Enter alone cancels.
    visit.press("Pause app/payments")
    keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert len([each for each in visit.requests if "controls/" in each]) == 1

    def confirm(button: str, answer: str) -> None:
        visit.press(button)
        keyboard.press("Tab")
        keyboard.press("Enter")
        expect(page.get_by_role("status")).to_have_text(f"Accepted: {answer}.")

    confirm("Resume payments[1]", "resume payments[1]")
    expect(visit.row(1).get_by_role("cell").nth(1)).to_have_text("0")
    confirm("Pause app/payments", "pause the route of payments")
    expect(attention).to_contain_text("app/payments is paused")
    confirm("Resume app/payments", "resume the route of payments")
    expect(attention).to_contain_text("Nothing needs attention")

    visit.press("Limit app/payments")
    page.get_by_label("Records a second").fill("2.5")
    keyboard.press("Enter")
    expect(visit.region("Routes")).to_contain_text("2.5/s")

    visit.check_no_secrets()
    page.reload()
    visit.press("Pause app/payments")
    expect(page.get_by_label("Token")).to_be_empty()


def silence(visit: Visit) -> None:
    """Without a token, so there are no controls either."""
    page, alert = visit.page, visit.page.get_by_role("alert")
    expect(visit.row(0)).to_be_visible()
    expect(page.get_by_role("button")).to_have_count(0)

    os.kill(visit.pid, signal.SIGSTOP)
    expect(alert).to_contain_text("The process is not answering: it timed out. Everything below is from")
    expect(page.get_by_text("Live", exact=True)).to_be_hidden()
    expect(page).to_have_title("Not answering · payments")

    os.kill(visit.pid, signal.SIGCONT)
    expect(alert).to_be_hidden()
    expect(page.get_by_text("Live", exact=True)).to_be_visible()


def thousand_partitions(visit: Visit) -> None:
    page, rows = visit.page, visit.rows()
    visit.send(777, "customer-777", throw="the ledger is closed")
    expect(visit.region("Attention")).to_contain_text(re.compile(r"payments\[777\].*the ledger is closed", re.DOTALL))
    expect(rows.first).to_contain_text("payments[777]")
    expect(rows).to_have_count(50)
    visit.press("Show all 1,000")
    expect(rows).to_have_count(1000)

    # A selection survives while its row moves to the top.
    visit.row(901).locator("th").select_text()
    visit.send(901, "customer-901", throw="the account is frozen")
    expect(rows.nth(1)).to_contain_text("payments[901]")
    assert page.evaluate("getSelection().toString()").strip() == "payments[901]"

    page.keyboard.press("/")
    page.keyboard.type("FROZEN")
    expect(rows).to_have_text([re.compile(r"payments\[901\].*customer-901", re.DOTALL)])
    expect(visit.region("Partitions")).to_contain_text("1 of 1,000 match")
    page.keyboard.type("!")
    expect(page.get_by_text("No partition matches the filter.")).to_be_visible()


def hung_record(visit: Visit) -> None:
    """With one handler actor. The hung record is behind one that keeps failing."""
    page, attention = visit.page, visit.region("Attention")
    cards = attention.locator(".cards li")
    visit.send(0, "fails", throw="no such account")
    expect(cards).to_have_count(1)
    visit.send(0, "h" * 300, hang="")
    expect(visit.region("Counts").get_by_role("definition").first).to_have_text("1")
    visit.send(1, "healthy")
    visit.send(2, "healthy")
    expect(cards.first).to_contain_text(f"Waiting for a free handler meanwhile: {visit.name(1)}, {visit.name(2)}.")
    expect(cards.first).to_contain_text("hhh… (cut)")
    expect(cards).to_have_count(2)
    expect(attention).not_to_contain_text("healthy")
    expect(visit.row(1).get_by_role("button", name="Dead-letter")).to_have_count(0)

    page.set_viewport_size({"width": 360, "height": 740})
    assert page.locator("html, .scroll").evaluate_all("all => all.every(each => each.scrollWidth <= each.clientWidth)")

    visit.press(f"Pause {visit.name(0)}")
    visit.confirm("Pause", here_only=True)
    expect(attention).to_contain_text("1 partition paused")
    expect(cards).to_have_count(2)
    cards.first.get_by_role("button").click()
    expect(page.get_by_role("dialog")).to_contain_text("may have had its effects")
    visit.confirm("Dead-letter")
    expect(visit.region("Recent dead letters")).to_contain_text(f"{visit.name(0)}@1")
    expect(cards).to_have_text([re.compile("fails")])


def failing_records(visit: Visit) -> None:
    attention = visit.region("Attention")
    visit.press(f"Pause {visit.name(0)}")
    visit.confirm("Pause", here_only=True)
    for number in range(6):
        visit.send(0, f"customer-{number}", throw="the ledger is closed")
    visit.press(f"Resume {visit.name(0)}")
    visit.confirm("Resume")
    expect(attention).to_contain_text("6 records failed with no success since")
    attention.get_by_role("button", name="These are bad").click()
    visit.confirm("Dead-letter")
    expect(attention).to_contain_text("is sending records to dead letters 6 of its last 6 records.")


def limit_and_moved_pause(visit: Visit) -> None:
    page, attention = visit.page, visit.region("Attention")
    visit.press(f"Limit app/{visit.topic}")
    page.get_by_label("Records a second").fill("0.001")
    visit.confirm("Limit", here_only=True)
    visit.send(0, times=2)
    expect(visit.region("Lag").get_by_text("1 record", exact=True)).to_be_visible()
    expect(visit.row(0).get_by_role("cell").nth(2)).to_have_text(re.compile(r"^(1[2-9]|[2-9]\d) s"))
    expect(attention).to_contain_text("Nothing needs attention")

    for partition in (0, 1):
        visit.press(f"Pause {visit.name(partition)}")
        visit.confirm("Pause", here_only=True)
    command = ["planted", "-b", visit.broker, "-G", visit.topic, "--topic", visit.topic]
    with subprocess.Popen(command) as other:
        try:
            moved = attention.get_by_role("listitem").filter(has_text="is paused here")
            moved.get_by_role("button", name="Resume").click()
            visit.confirm("Resume")
            expect(page.get_by_role("status")).to_contain_text("this member does not have it now")
            expect(moved).to_have_count(0)
        finally:
            other.kill()


def whole_group(visit: Visit) -> None:
    page, group, attention = visit.page, visit.region("Group"), visit.region("Attention")
    members, orders = group.locator(".members tbody tr"), group.locator(".orders tbody tr")
    route, other_name = f"app/{visit.topic}", "<u>other</u>"
    expect(group).to_contain_text("Only this member is shown")
    visit.press("Show the whole group")
    visit.confirm("Show")
    expect(members).to_have_text([re.compile(r"this one\s+well.*\[0, 1\]", re.DOTALL)])

    command = ["planted", "-b", visit.broker, "-G", visit.topic, "--topic", visit.topic]
    with subprocess.Popen([*command, "-X", f"group.instance.id={other_name}"]) as process:
        try:
            other = members.filter(has_text=other_name)
            expect(other).to_contain_text(re.compile(r"\[\d\]"))
            theirs = 0 if visit.name(0) in other.inner_text() else 1

            visit.press(f"Pause {route}")
            expect(page.get_by_role("dialog")).to_contain_text("This reaches every member")
            visit.confirm("Pause")
            expect(attention).to_contain_text(f"{route} is paused in the whole group By 127.0.0.1 via")
            expect(members.get_by_text("well")).to_have_count(2)
            visit.send(theirs, times=3)
            visit.send(theirs, "customer-42", throw="no such account")
            expect(other.get_by_role("cell").nth(1)).to_have_text("4")
            expect(group).to_contain_text("2 members, 2 partitions, lag 4")

            visit.press(f"Limit {route}")
            page.get_by_label("Records a second").fill("40")
            visit.confirm("Limit")
            expect(other).to_contain_text("of 40/s")
            visit.press(f"Resume {route}")
            visit.confirm("Resume")
            expect(orders).to_have_text([re.compile(f"{route} is limited to 40/s")])
            visit.press(f"Lift the group's limit of {route}")
            visit.confirm("Lift")
            expect(orders).to_have_count(0)

            expect(attention).to_contain_text(f"The member {other_name}: blocked in {visit.name(theirs)}")
            expect(other.get_by_role("cell").nth(1)).to_have_text("1")
            assert not re.search("customer-42|no such account", page.content())
            expect(page.locator("body u")).to_have_count(0)
        finally:
            process.kill()
    expect(attention).to_contain_text(f"The member {other_name}: silent for")


def held_timers(visit: Visit) -> None:
    attention = visit.region("Attention")
    orders = visit.region("Entities").get_by_role("row").filter(has_text="order").get_by_role("cell")
    expect(visit.region("Tables").get_by_role("cell").first).to_have_text("1")

    def control(verb: str) -> None:
        url = f"{visit.url}controls/{verb}?topic={visit.topic}"
        assert visit.page.request.post(url, headers={"Authorization": f"Bearer {TOKEN}"}).ok

    control("pause")
    expect(visit.row(0).filter(has_text="paused")).to_be_visible()
    visit.producer.produce(visit.topic, '{"order": "o-1", "cents": 500}', "p-1")
    assert visit.producer.flush(PATIENCE_MS / 1000) == 0
    visit.producer.produce(f"{visit.topic}-deliveries", '{"quantity": 5}', "tea")
    visit.producer.produce(f"{visit.topic}-orders", '{"product": "tea", "quantity": 2}', "o-1")
    assert visit.producer.flush(PATIENCE_MS / 1000) == 0
    expect(attention).to_contain_text("Timers of order are held back")
    expect(orders).to_have_text(["1", "0", "1", "1", re.compile(r"\d"), re.compile(re.escape(visit.name(0)))])

    control("resume")
    expect(attention).to_contain_text("Nothing needs attention")
    expect(orders).to_have_text(["1", "0", "0", "0", "\N{EN DASH}", ""])


def parked_lanes(visit: Visit) -> None:
    attention, lanes = visit.region("Attention"), visit.region("Parked lanes").locator("tbody tr")
    key, error = "<b>acme", "<u>HTTP 503"
    visit.send(0, key, later=error)
    visit.send(0, "bob", later=error)
    visit.send(0, key, times=4)
    visit.send(0, times=10)
    expect(attention).to_contain_text("2 lanes parked")
    first = lanes.filter(has_text=f"{visit.name(0)}@0")
    expect(first.get_by_role("cell")).to_contain_text([key, "5", re.compile(r"\d"), "in 59 min", "0% used", error])
    expect(visit.row(0)).to_contain_text("parked")
    expect(visit.region("Lag").get_by_text("0 records")).to_be_visible()
    expect(visit.page.locator("#parked b, #parked u")).to_have_count(0)

    visit.press(f"Wake {visit.name(0)}@0")
    visit.confirm("Wake")
    expect(visit.region("Routes").get_by_role("cell", name="15", exact=True)).to_be_visible()
    expect(lanes).to_have_count(1)
    visit.press(f"Dead-letter {visit.name(0)}@1")
    visit.confirm("Dead-letter")
    expect(visit.region("Recent dead letters")).to_contain_text(f"{visit.name(0)}@1 bob")
    expect(attention).to_contain_text("Nothing needs attention")


def no_brokers(visit: Visit) -> None:
    expect(visit.region("Lag").get_by_text("0 records")).to_be_visible()
    os.kill(int(os.environ["KAFKA_PID"]), signal.SIGKILL)
    expect(visit.region("Attention")).to_contain_text("Kafka is not answering")
    expect(visit.page.get_by_text("Ready", exact=True)).to_be_visible()  # So it is sooner than the lease.
    expect(visit.region("Lag").get_by_text("unknown")).to_be_visible()


_CASES: dict[str, Callable[[Visit], None]] = {
    each.__name__: each
    for each in (
        stuck_record,
        controls,
        silence,
        thousand_partitions,
        hung_record,
        failing_records,
        limit_and_moved_pause,
        parked_lanes,
        whole_group,
        held_timers,
        no_brokers,
    )
}


def main(case: str, url: str, broker: str, topic: str, pid: str) -> None:
    chromium = shutil.which("chromium") or sys.exit("there is no chromium on the PATH; run cmake/provide monitoring")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium, args=_FLAGS) as browser:
        page = browser.new_page()
        page.set_default_timeout(PATIENCE_MS)
        visit = Visit(page, url, broker, Producer({"bootstrap.servers": broker}), topic, int(pid))
        visit.open()
        _CASES[case](visit)
        visit.check_conduct()


if __name__ == "__main__":
    main(*sys.argv[1:])

"""The windows sample as a subject: views of pages, counted by their own time."""

import random
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from chaos.admin import PARTITIONS
from chaos.audit_entities import Views, Window, audit_windows
from chaos.entity_sample import EntitySample
from chaos.evidence import Life, Verdict
from chaos.plan import NODES, TIMER_SECONDS
from chaos.subject import Venue
from chaos.traffic import Message

WINDOW_SECONDS = 2
_GRACE_SECONDS = TIMER_SECONDS - WINDOW_SECONDS


class Windows(EntitySample):
    program = "windows"

    def __init__(self, venue: Venue) -> None:
        self._counts, self._late = f"{venue.name}-counts", f"{venue.name}-late"
        super().__init__(venue, f"{venue.name}-views", {self._counts: NODES, self._late: NODES}, ["window"])
        self._views = Views(WINDOW_SECONDS * 1000, _GRACE_SECONDS * 1000)

    def flags(self, life: Life) -> list[str | Path]:
        times = ["--window", str(WINDOW_SECONDS), "--grace", str(_GRACE_SECONDS)]
        return [*super().flags(life), "--counts", self._counts, "--late", self._late, *times]

    def messages(self, dice: random.Random) -> Iterator[Message]:
        """Most are sent soon after they happen, and a few after their window has closed."""
        while True:
            page, at_ms = (
                f"/page-{dice.randrange(10)}",
                int(1000 * (time.time() - 2 * TIMER_SECONDS * dice.random() ** 6)),
            )
            window = self._views.window_of(page, at_ms)
            self._views.sent[window] += 1
            body = f'{{"page": "{page}", "at": {at_ms}}}'
            yield Message(dice.randrange(PARTITIONS), "visitor", body, on_written=partial(self._note_view, window))

    async def judge(self) -> Verdict:
        written = await self.read_outputs()
        counts, late = written[self._counts], written[self._late]
        figures = [
            f"Produced  {self._views.sent.total():,} views",
            f"Written   {len(counts):,} counts, and {len(late):,} late views",
        ]
        return self.verdict(figures, audit_windows(self._views, counts, late))

    def _note_view(self, window: Window) -> None:
        self._views.in_time[window] += time.time() < self._views.closes_at(window)

"""The counter sample as a subject: a count for each key, in RocksDB or Redis."""

import collections
import random
from collections.abc import Iterator
from pathlib import Path

from chaos.admin import PARTITIONS
from chaos.audit_samples import audit_counter
from chaos.evidence import Life, Verdict
from chaos.plan import NODES, Kind
from chaos.sample import Sample
from chaos.subject import Venue
from chaos.traffic import Message

_KEYS = 600


class Counter(Sample):
    program = "counter"

    def __init__(self, venue: Venue, redis: bool) -> None:
        self._counts = f"{venue.name}-counts"
        super().__init__(venue, f"{venue.name}-clicks", {self._counts: NODES}, "redis" if redis else None, atomic=True)
        self.clicks = collections.Counter[str]()
        if not redis:
            self.kinds.add(Kind.WIPE)

    def messages(self, dice: random.Random) -> Iterator[Message]:
        """Some keys come many times in a transaction, and others rest through several owners."""
        while True:
            yield self._click(int(_KEYS * dice.random() ** 3))

    def flags(self, life: Life) -> list[str | Path]:
        return ["--counts", self._counts, "--state", self.database.url if self.database else self.disk(life.member)]

    async def drain(self) -> None:
        """One last click on each key shows the count that the store ends with."""
        self.feeder.send(map(self._click, range(_KEYS)))
        await super().drain()

    async def judge(self) -> Verdict:
        counts = (await self.read_outputs())[self._counts]
        figures = [f"Produced  {self.clicks.total():,} clicks on {len(self.clicks):,} keys"]
        return self.verdict([*figures, f"Written   {len(counts):,} counts"], audit_counter(self.clicks, counts))

    def _click(self, key: int) -> Message:
        self.clicks[f"k{key}"] += 1
        return Message(key % PARTITIONS, f"k{key}", "click")

"""tests/programs/tenants.cpp as a subject: each fault strikes while lanes are parked, in a compacted topic."""

import asyncio
import random
import subprocess
from collections.abc import Iterable, Iterator
from itertools import count, pairwise
from pathlib import Path

from chaos.admin import PARTITIONS
from chaos.children import StallError, until
from chaos.evidence import Life, Place, Stored, Verdict
from chaos.plan import Fault, Kind
from chaos.sample import Sample
from chaos.subject import Venue
from chaos.traffic import Message, read_all

_TENANTS = 60
_COMPACTION = {"cleanup.policy": "compact", "segment.ms": "2000", "min.cleanable.dirty.ratio": "0.01"}


def _tenant(record: Stored) -> bytes:
    return record.key.partition(b"/")[0]


def audit_tenants(inputs: list[Stored], outputs: Iterable[Stored], *, in_order: bool) -> dict[str, list[str]]:
    """`inputs` are those that compaction has left. Each must have an output, and a tenant's first ones keep order."""
    tenants = {each.place: _tenant(each) for each in inputs}
    handled = dict.fromkeys(Place(each.place.partition, int(each.value)) for each in outputs)
    found = {"lost": [f"{place} has no output" for place in tenants if place not in handled]}
    if in_order:
        lanes = sorted((place for place in handled if place in tenants), key=tenants.__getitem__)
        found["out of order"] = [
            f"{place} first ran after {last}"
            for last, place in pairwise(lanes)
            if tenants[last] == tenants[place] and place.offset < last.offset
        ]
    return found


class Tenants(Sample):
    program = "tenants"

    def __init__(self, venue: Venue, renames: bool) -> None:
        """If it `renames`, each process has another `lane_key` than the last, so order is not promised."""
        super().__init__(venue, venue.name, {f"{venue.name}-out": PARTITIONS}, None, atomic=False)
        self.kinds.add(Kind.GROUP_DOWN)
        self.topic_settings = {venue.name: _COMPACTION}
        self._renames = renames
        self._outage = venue.directory / "outage"
        self._faults = 0

    def messages(self, dice: random.Random) -> Iterator[Message]:
        """Half are of the slow tenants, one in each partition. A tenth have a key that comes again."""
        for number in count():
            tenant = dice.randrange(PARTITIONS if dice.random() < 0.5 else _TENANTS)
            name = f"slow{tenant}" if tenant < PARTITIONS else f"t{tenant}"
            yield Message(tenant % PARTITIONS, f"{name}/{'again' if dice.random() < 0.1 else number}", "v")

    def executable(self, life: Life) -> Path:
        """Every other process is the first release's, if there is one."""
        first_release = self.venue.first_release
        return first_release if first_release and self._is_other(life) else super().executable(life)

    def flags(self, life: Life) -> list[str | Path]:
        prefix = "b" if self._renames and self._is_other(life) else "a"
        return ["--outage", self._outage, "--lane-prefix", prefix, "-X", "troupe.budget.records=120"]

    async def inflict(self, fault: Fault) -> None:
        self._faults += 1
        self._outage.touch()
        try:
            if not self.venue.first_release or not all(self._is_other(each.lives[-1]) for each in self.members):
                await until(self._unparked, StallError)
            await super().inflict(fault)
            await asyncio.sleep(2)
        finally:
            self._faults -= 1
            if not self._faults:
                self._outage.unlink()

    async def judge(self) -> Verdict:
        inputs = await asyncio.to_thread(read_all, self.venue.brokers, self.read[0])
        (outputs,) = (await self.read_outputs()).values()
        sent = sum(self.feeder.ends)
        figures = [
            f"Produced  {sent:,} records, of which compaction removed {sent - len(inputs):,}",
            f"Written   {len(outputs):,} outputs",
            f"Parked    {self._logged('lane is parked'):,} lanes; {self._logged('runs again'):,} times all ran again",
        ]
        return self.verdict(figures, audit_tenants(inputs, outputs, in_order=not self._renames))

    async def _unparked(self) -> str | None:
        await self.keep_busy(0.5)
        command: list[str | Path] = [self.venue.programs / "troupe", "lag", self.group, "-b", self.venue.brokers]
        report = await asyncio.to_thread(subprocess.run, command, capture_output=True, check=False)
        return None if b"PARKED LANE" in report.stdout else "no commit has parked lanes"

    def _is_other(self, life: Life) -> bool:
        return (life.member + int(life.name.rpartition(".")[2])) % 2 == 0

    def _logged(self, text: str) -> int:
        logs = (self.members[life.member].journal(life).read_text(errors="replace") for life in self.history.lives)
        return sum(log.count(text) for log in logs)

"""The default subject: tests/programs/chaos_member.cpp, which journals every call."""

import asyncio
import random
from collections.abc import Iterator
from pathlib import Path

from chaos.admin import OFFSETS, PARTITIONS
from chaos.audit import audit
from chaos.children import HarnessError, StallError, until
from chaos.commits import decode_commit
from chaos.evidence import BAD_KINDS, RETRIES, Copy, DeadLetter, Evidence, Life, Output, Place, Record, Stored, Verdict
from chaos.journal import read_journal
from chaos.plan import NODES, Fault, Kind
from chaos.report import figures
from chaos.subject import Subject, Venue
from chaos.traffic import Message, read_all

_INPUT, _OUTPUT, _DEAD_LETTERS = "in", "out", "in-dlt"
_KEYS = 120
_KINDS = {"good": 975, "late": 10, "throw-once": 10, "throw": 2, "reject": 3}
_MILLISECONDS = {0: 700, 20: 200, 150: 95, 1200: 5}
"""With their weights. Slow records make others finish out of order, and keep calls running when a fault strikes."""
_HANDLERS = ("async", "batch", "single")
"""A member takes the next kind with each restart, so every kind inherits partitions from every other."""


def _origin(stored: Stored, prefix: str) -> Place:
    return Place(*(int.from_bytes(stored.headers[f"{prefix}original-{name}"]) for name in ("partition", "offset")))


class AtLeastOnce(Subject):
    program = "chaos_member"
    burst = 50, 0.25

    def __init__(self, venue: Venue) -> None:
        super().__init__(venue, "chaos", [_INPUT, RETRIES], {_OUTPUT: NODES, _DEAD_LETTERS: 1})
        self.kinds.add(Kind.DEPENDENCY_OUTAGE)
        self._dependency = venue.directory / "dependency"
        self._dependency.touch()

    def messages(self, dice: random.Random) -> Iterator[Message]:
        while True:
            key = dice.randrange(_KEYS)
            (kind,) = dice.choices(list(_KINDS), list(_KINDS.values()))
            (work,) = dice.choices(list(_MILLISECONDS), list(_MILLISECONDS.values()))
            yield Message(key % PARTITIONS, f"k{key}", f"{kind} {work} ".ljust(200, "."))

    def flags(self, life: Life) -> list[str | Path]:
        handler = _HANDLERS[(life.member + len(self.members[life.member].lives)) % len(_HANDLERS)]
        flags: list[str | Path] = ["--name", life.name, "--handler", handler, "--output-topic", _OUTPUT]
        # Fewer, larger requests leave the cores to the brokers.
        return [*flags, "--dependency", self._dependency, "-X", "fetch.wait.max.ms=250", "-X", "linger.ms=100"]

    async def inflict(self, fault: Fault) -> None:
        if fault.kind == Kind.DEPENDENCY_OUTAGE:
            self._dependency.unlink()
            await asyncio.sleep(fault.length)
            self._dependency.touch()
        else:
            await super().inflict(fault)

    async def drain(self) -> None:
        await super().drain()
        await until(lambda: self.onlooker.lag(RETRIES), StallError)

    async def judge(self) -> Verdict:
        evidence = Evidence(**vars(self.history))
        await asyncio.to_thread(self._read_back, evidence)
        if not evidence.stalls and len(evidence.records) != sum(self.feeder.ends):
            raise HarnessError(f"{sum(self.feeder.ends)} records were sent, but Kafka has {len(evidence.records)}")
        for life in evidence.lives:
            with self.members[life.member].journal(life).open(errors="replace") as lines:
                assignments, calls = read_journal(life, lines)
            evidence.assignments += assignments
            evidence.calls += calls
        for name, entries in (("commits", evidence.commits), ("outputs", evidence.outputs)):
            (self.venue.directory / f"{name}.log").write_text("".join(f"{each}\n" for each in entries))
        return Verdict([*figures(evidence)], audit(evidence))

    def _read_back(self, evidence: Evidence) -> None:
        brokers = self.venue.brokers
        for each in read_all(brokers, _INPUT):
            kind = each.value.decode().split()[0]
            evidence.records[each.place] = Record(each.key.decode(), bad=kind in BAD_KINDS, late=kind == "late")
        evidence.outputs = [Output(each.value.decode(), each.written) for each in read_all(brokers, _OUTPUT)]
        evidence.dead_letters = [
            DeadLetter(_origin(each, "kafka_dlt-"), each.written) for each in read_all(brokers, _DEAD_LETTERS)
        ]
        for each in read_all(brokers, RETRIES):
            place = Place(each.place.partition + PARTITIONS, each.place.offset)
            due = int.from_bytes(each.headers["retry_topic-backoff-timestamp"]) / 1000
            evidence.copies.append(Copy(place, _origin(each, "kafka_"), each.written, due))
        commits = (decode_commit(each.key, each.value, each.written) for each in read_all(brokers, OFFSETS))
        evidence.commits = [each for each in commits if each]

"""What the subjects that run a sample program share."""

import asyncio
import contextlib
import random
import shutil
import signal
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from chaos.audit import bad_exits
from chaos.children import StallError, until
from chaos.database import Database
from chaos.evidence import Stored, Verdict
from chaos.log import changes
from chaos.plan import DATABASE_KINDS, Fault, Kind
from chaos.subject import Subject, Venue
from chaos.traffic import read_all, read_committed

_SURGE = 300


class Sample(Subject):
    burst = 5, 0.1

    def __init__(self, venue: Venue, topic: str, written: dict[str, int], server: str | None, atomic: bool) -> None:
        """`server` is postgres or redis, if it needs one. It is `atomic` if it uses Kafka's transactions."""
        super().__init__(venue, venue.name, [topic], written)
        self.atomic = atomic
        self.aborted = 0
        """How many records only `read_uncommitted` saw. `read_outputs` counts them."""
        self.database = Database(server, venue.database_port, venue.directory) if server else None
        self.kinds |= {Kind.LONG_FREEZE, *(DATABASE_KINDS if server else ())}
        if atomic:
            self.kinds.add(Kind.KILL_AND_JOIN)
        self._written = list(written)

    async def start(self, cleanup: contextlib.AsyncExitStack) -> None:
        if self.database:
            await cleanup.enter_async_context(self.database.running())
        await super().start(cleanup)

    async def inflict(self, fault: Fault) -> None:
        await self.keep_busy()
        if self.database and fault.kind in DATABASE_KINDS:
            await self.database.interrupt(fault)
        elif fault.kind == Kind.KILL_AND_JOIN:
            await self._kill_in_transaction(fault)
        elif fault.kind == Kind.WIPE:
            await self._wipe(fault)
        elif fault.kind == Kind.GROUP_DOWN:
            await asyncio.gather(*(member.stop(signal.SIGKILL) for member in self.members))
            await asyncio.sleep(fault.length)
            await asyncio.gather(*(member.start() for member in self.members))
        else:
            await super().inflict(fault)

    def disk(self, member: int) -> Path:
        """Where that member keeps its RocksDB, if it has one."""
        return self.venue.directory / f"state-{member}"

    async def _wipe(self, fault: Fault) -> None:
        number = fault.target or 0
        await self.members[number].stop(signal.SIGKILL)
        shutil.rmtree(self.disk(number))
        await asyncio.sleep(fault.length)
        await self.members[number].start()

    async def _kill_in_transaction(self, fault: Fault) -> None:
        """Freezes the member until it is caught with offsets pending. Its next process joins while they are."""
        member = self.members[fault.target or 0]

        async def missed() -> str | None:
            member.send(signal.SIGCONT)
            await self.keep_busy(random.random() / 5)
            member.send(signal.SIGSTOP)
            caught = await self.onlooker.has_pending_offsets(member.partitions())
            return None if caught else f"{member.name} was never caught in a transaction"

        await until(missed, StallError)
        await member.stop(signal.SIGKILL)
        await asyncio.sleep(fault.length)
        await member.start()

    async def keep_busy(self, seconds: float = 0.05) -> None:
        """Sends a surge, and returns as the members work on it. A fault that meets idle members proves little."""
        self.feeder.send(islice(self.source, _SURGE))
        await asyncio.sleep(seconds)

    async def read_outputs(self) -> dict[str, list[Stored]]:
        """What the next service would see of each topic that the members write."""
        brokers = self.venue.brokers
        written = {topic: await asyncio.to_thread(read_all, brokers, topic) for topic in self._written}
        if not self.atomic:
            return written
        seen = await read_committed(brokers, self._written, self.venue.directory / "reader.log")
        self.aborted = sum(map(len, written.values())) - sum(map(len, seen.values()))
        for topic, records in written.items():
            committed = {each.place for each in seen[topic]}
            lines = (f"{'committed' if each.place in committed else 'aborted'} {each}\n" for each in records)
            (self.venue.directory / f"{topic}.log").write_text("".join(lines))
        return seen

    def verdict(self, figures: list[str], breaches: dict[str, list[str]]) -> Verdict:
        """Adds what holds for any sample."""
        common = {"stuck": self.history.stalls, "crashes and late exits": [*bad_exits(self.history)]}
        return Verdict([*figures, *self._bites()], breaches | common)

    def _bites(self) -> Iterator[str]:
        logs = (self.members[life.member].journal(life).read_text(errors="replace") for life in self.history.lives)
        moves = Counter(event for log in logs for event, _partition in changes(log))
        yield f"Moved     {moves['assigned']:,} partitions were assigned, and {moves['lost']:,} lost"
        if self.atomic:
            yield f"Aborted   {self.aborted:,} records, which only read_uncommitted sees"

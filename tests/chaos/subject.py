"""What a run puts to the test: one consumer group, with its input and its audit."""

import asyncio
import contextlib
import os
import random
import signal
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from chaos.admin import PARTITIONS, Onlooker
from chaos.children import HarnessError, StallError, until
from chaos.evidence import History, Life, Verdict
from chaos.member import Member
from chaos.plan import COMMON_KINDS, MEMBERS, MORTALS, SESSION_SECONDS, Fault, Kind
from chaos.traffic import Feeder, Message

_SESSION = f"session.timeout.ms={SESSION_SECONDS * 1000}"
PROTOCOLS = {
    "cooperative": [_SESSION],
    "eager": [_SESSION, "partition.assignment.strategy=range"],
    "consumer": ["group.protocol=consumer", f"troupe.lease.ms={SESSION_SECONDS * 1000}"],
}


@dataclass(frozen=True)
class Venue:
    """Where and how one subject runs."""

    name: str
    programs: Path
    directory: Path
    """Its own, for logs and files."""
    brokers: str
    """For the harness."""
    member_brokers: str
    database_port: int
    settings: Sequence[str]
    seed: int
    first_release: Path | None = None
    """tests/programs/tenants.cpp, built against that."""


class Subject(ABC):
    program: str
    burst: tuple[int, float]
    """How many records are fed at once, and every how many seconds."""

    def __init__(self, venue: Venue, group: str, read: list[str], written: dict[str, int]) -> None:
        """The first topic that is `read` is the input. Those `written` come with their partition counts."""
        if not os.access(venue.programs / self.program, os.X_OK):
            raise HarnessError(f"there is no program at {venue.programs / self.program}")
        venue.directory.mkdir(exist_ok=True)
        self.venue = venue
        self.group = group
        self.read = read
        self.topics = dict.fromkeys(read, PARTITIONS) | written
        self.topic_settings: dict[str, dict[str, str]] = {}
        self.shared = dict.fromkeys(read, PARTITIONS)
        """The topics whose partitions the members share, with their counts."""
        self.kinds: set[Kind] = set(COMMON_KINDS)
        self.history = History()
        self.members = [Member(number, self._command, venue.directory) for number in range(MEMBERS)]
        self.feeder = Feeder(venue.brokers, read[0])
        self.onlooker = Onlooker(venue.brokers, group)
        self.source = self.messages(random.Random(f"traffic {venue.seed}"))

    @abstractmethod
    def messages(self, dice: random.Random) -> Iterator[Message]:
        """The input, without end. All that is taken from it is sent."""

    @abstractmethod
    def flags(self, life: Life) -> list[str | Path]:
        """What a new process needs, besides the brokers, the group, the input and the settings."""

    @abstractmethod
    async def judge(self) -> Verdict:
        """Audits the run, once the members have ended."""

    def executable(self, life: Life) -> Path:
        """What a new process runs."""
        return self.venue.programs / self.program

    async def start(self, cleanup: contextlib.AsyncExitStack) -> None:
        for member in self.members:
            cleanup.push_async_callback(member.stop, signal.SIGKILL)
            await member.start()

    async def inflict(self, fault: Fault) -> None:
        """For those of its `kinds` that leave Kafka and the links alone. Returns when the fault is lifted."""
        member = self.members[fault.target or 0]
        match fault.kind:
            case Kind.KILL:
                await member.stop(signal.SIGKILL)
                await asyncio.sleep(fault.length)
                await member.start()
            case Kind.FREEZE | Kind.LONG_FREEZE:
                member.send(signal.SIGSTOP)
                await asyncio.sleep(fault.length)
                member.send(signal.SIGCONT)
            case Kind.ROLLING_RESTART:
                for number in MORTALS:
                    if number != MORTALS[0]:
                        await self.settle()
                    await self.members[number].stop(signal.SIGTERM)
                    await self.members[number].start()
            case _:
                raise ValueError(f"{self.venue.name} cannot have a {fault}")

    def check_alive(self) -> None:
        if crashed := [member.name for member in self.members if member.crashed()]:
            raise StallError(f"the run ended early, with {', '.join(crashed)} of {self.group} gone")

    async def settle(self) -> None:
        """Waits until every member has its share of the partitions."""
        wanted = sorted((topic, number) for topic, count in self.shared.items() for number in range(count))

        async def unsettled() -> str | None:
            shares = {each.name: each.partitions() for each in self.members}
            settled = all(shares.values()) and sorted(each for share in shares.values() for each in share) == wanted
            return None if settled else f"the members of {self.group} share the partitions as {shares}"

        await until(unsettled, StallError)

    async def catch_up(self, beyond: int = 0) -> None:
        """Waits until the group has committed all that was sent until now, and so many more in each partition."""
        ends = [end + beyond for end in self.feeder.ends]
        await until(lambda: self.onlooker.uncommitted(self.read[0], ends), StallError)

    async def drain(self) -> None:
        """Waits for the last records, once feeding has stopped."""
        await self.catch_up()

    async def stop(self) -> None:
        for member in self.members:
            member.send(signal.SIGCONT)
        await asyncio.gather(*(member.stop(signal.SIGTERM) for member in self.members))
        self.history.lives = [life for member in self.members for life in member.lives]

    def _command(self, life: Life) -> list[str | Path]:
        venue = self.venue
        common = ["-b", venue.member_brokers, "-G", self.group, "--topic", self.read[0]]
        settings = [word for each in venue.settings for word in ("-X", each)]
        return [self.executable(life), *common, *settings, *self.flags(life)]

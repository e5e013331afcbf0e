"""What a run leaves for the auditor, as plain data. Times are seconds on the clock that the brokers use too."""

import math
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from chaos.plan import Fault

RETRIES = "in-retry-1-for-chaos"
BAD_KINDS = ("throw", "reject")


class Place(NamedTuple):
    partition: int
    """The retry topic's are numbered after the input's."""
    offset: int

    def __str__(self) -> str:
        return f"record {self.partition}@{self.offset}"


class Stored(NamedTuple):
    """A record of any topic, as it was read back."""

    place: Place
    key: bytes
    value: bytes
    headers: dict[str, bytes]
    written: float = 0


@dataclass(slots=True)
class Record:
    key: str
    bad: bool = False
    late: bool = False
    """Its first attempt sends it to the retry topic."""

    @property
    def may_fail(self) -> bool:
        """Whether its lane may go on after a call that failed."""
        return self.bad or self.late


class Ending(StrEnum):
    REVOKED = "revoked"
    LOST = "lost"
    KILLED = "killed"


@dataclass(eq=False, slots=True)
class Assignment:
    """One process's tenure of one partition."""

    member: int
    process: str
    partition: int
    began: float
    ended: float = math.inf
    ending: Ending = Ending.REVOKED
    warned: bool = False
    """Whether the member said, as this ended, that the next owner would repeat records."""

    def __str__(self) -> str:
        return f"{self.process}'s partition {self.partition}, {self.ending} at {self.ended:.3f}"


@dataclass(eq=False, slots=True)
class Call:
    name: str
    """The process and a number. Its output holds the same text."""
    place: Place
    assignment: Assignment | None
    began: float
    ended: float = math.inf
    done: bool = False
    of_copy: bool = False
    """It ran a copy from the retry topic, which keeps no order."""


@dataclass(slots=True)
class Output:
    call: str
    written: float


@dataclass(slots=True)
class DeadLetter:
    place: Place
    written: float


@dataclass(slots=True)
class Copy:
    """A record in the retry topic."""

    place: Place
    original: Place
    written: float
    due: float


@dataclass(slots=True)
class Commit:
    partition: int
    offset: int
    time: float
    beyond: frozenset[int] = frozenset()
    """The later offsets that its metadata lists as finished."""

    def covers(self, offset: int) -> bool:
        return offset < self.offset or offset in self.beyond


@dataclass(slots=True)
class Life:
    """One process of a member."""

    member: int
    name: str
    signal: str | None = None
    """SIGTERM or SIGKILL, if the harness ended it."""
    signalled: float = math.inf
    ended: float = math.inf
    status: int | None = None


@dataclass(slots=True)
class Incident:
    """A fault as it happened."""

    fault: Fault
    alone: bool
    began: float
    lifted: float = math.inf
    recovered: float = math.inf


@dataclass
class History:
    """What the harness itself saw of any subject."""

    lives: list[Life] = field(default_factory=list)
    incidents: list[Incident] = field(default_factory=list)
    stalls: list[str] = field(default_factory=list)
    """What the harness waited for in vain."""
    memory: list[int] = field(default_factory=list)
    """The veteran's resident bytes, once a second."""


@dataclass
class Evidence(History):
    records: dict[Place, Record] = field(default_factory=dict)
    """In offset order within a partition, as are the outputs and the commits."""
    outputs: list[Output] = field(default_factory=list)
    dead_letters: list[DeadLetter] = field(default_factory=list)
    copies: list[Copy] = field(default_factory=list)
    commits: list[Commit] = field(default_factory=list)
    assignments: list[Assignment] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    """In the order in which they began, within a process."""

    @property
    def lane_calls(self) -> list[Call]:
        return [call for call in self.calls if not call.of_copy]


class Verdict(NamedTuple):
    figures: list[str]
    breaches: dict[str, list[str]]
    """What each check found."""

    @property
    def is_sound(self) -> bool:
        return not any(self.breaches.values())

"""Which faults come when. It depends on the seed alone."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import StrEnum

MEMBERS = 3
NODES = 3
SESSION_SECONDS = 6
TRANSACTION_SECONDS = 10
"""Troupe's default timeout."""
TIMER_SECONDS = 8
"""The longest that a sample's timers run."""
VETERAN = 0
"""The member that is never killed or restarted alone, so that its memory shows a trend."""


class Kind(StrEnum):
    KILL = "kill"
    FREEZE = "freeze"
    LONG_FREEZE = "long freeze"
    ROLLING_RESTART = "rolling restart"
    CUT_LINK = "cut link"
    SLOW_LINK = "slow link"
    DEAF_LINK = "deaf link"
    MUTE_LINK = "mute link"
    BROKER_RESTART = "broker restart"
    BROKER_KILL = "broker kill"
    LEADER_MOVE = "leader move"
    COORDINATOR_MOVE = "coordinator move"
    DEPENDENCY_OUTAGE = "dependency outage"
    DATABASE_RESTART = "database restart"
    DATABASE_KILL = "database kill"
    WIPE = "wipe"
    KILL_AND_JOIN = "kill and join"
    GROUP_DOWN = "group down"


LINK_KINDS = (Kind.CUT_LINK, Kind.SLOW_LINK, Kind.DEAF_LINK, Kind.MUTE_LINK)
CLUSTER_KINDS = (Kind.BROKER_RESTART, Kind.BROKER_KILL, Kind.LEADER_MOVE, Kind.COORDINATOR_MOVE)
DATABASE_KINDS = (Kind.DATABASE_RESTART, Kind.DATABASE_KILL)
COMMON_KINDS = (Kind.KILL, Kind.FREEZE, Kind.ROLLING_RESTART, *LINK_KINDS, *CLUSTER_KINDS)
"""Those that every subject meets."""
MORTALS = tuple(member for member in range(MEMBERS) if member != VETERAN)


@dataclass(frozen=True)
class Fault:
    kind: Kind
    target: int | None = None
    """A member, from 0, or a broker, from 1."""
    delay: float = 0
    """Seconds from the start of its round."""
    length: float = 0
    """Seconds until it is lifted, for the kinds that last."""

    def __str__(self) -> str:
        whose = "broker" if self.kind in CLUSTER_KINDS else "member"
        return self.kind if self.target is None else f"{self.kind} ({whose} {self.target})"

    def claims(self) -> set[str]:
        """What no other fault of its round may touch. With one broker down at most, the cluster keeps its quorum."""
        if self.kind in CLUSTER_KINDS:
            return {"cluster"}
        if self.kind in LINK_KINDS:
            return {f"link {self.target}"}
        if self.kind in (Kind.DEPENDENCY_OUTAGE, *DATABASE_KINDS):
            return {"dependency"}
        if self.kind == Kind.GROUP_DOWN:
            return {f"process {member}" for member in range(MEMBERS)}
        return {f"process {member}" for member in (MORTALS if self.kind == Kind.ROLLING_RESTART else [self.target])}


def _draw(kind: Kind, dice: random.Random) -> Fault:
    delay = dice.uniform(0, 4)
    past_session = SESSION_SECONDS + dice.uniform(1, 4)
    if kind in (Kind.KILL, Kind.WIPE):
        return Fault(kind, dice.choice(MORTALS), delay, dice.uniform(0, 2))
    if kind == Kind.KILL_AND_JOIN:
        # The successor has the partitions, and the open transaction has not timed out.
        return Fault(kind, dice.choice(MORTALS), delay, SESSION_SECONDS + dice.uniform(2, 3))
    if kind == Kind.FREEZE or kind in LINK_KINDS:
        return Fault(kind, dice.randrange(MEMBERS), delay, past_session)
    if kind == Kind.LONG_FREEZE:
        return Fault(kind, dice.randrange(MEMBERS), delay, TRANSACTION_SECONDS + dice.uniform(3, 6))
    if kind == Kind.GROUP_DOWN:
        return Fault(kind, None, delay, TIMER_SECONDS + dice.uniform(3, 6))
    if kind in DATABASE_KINDS:
        return Fault(kind, None, delay, dice.uniform(0, 4))
    if kind in (Kind.BROKER_RESTART, Kind.BROKER_KILL):
        return Fault(kind, dice.randint(1, NODES), delay)
    return Fault(kind, None, delay, dice.uniform(2, 8) if kind == Kind.DEPENDENCY_OUTAGE else 0)


def _take_round(deck: list[Kind], size: int, dice: random.Random) -> list[Fault]:
    """Removes from the deck the first kinds that can run together."""
    faults: list[Fault] = []
    for kind in list(deck):
        fault = _draw(kind, dice)
        if len(faults) < size and not any(fault.claims() & other.claims() for other in faults):
            faults.append(fault)
            deck.remove(kind)
    return faults


def opening(seed: int, kinds: Sequence[Kind]) -> list[list[Fault]]:
    """Each kind once. The rolling restart and the kill run alone, so that no other fault excuses their repeats."""
    dice = random.Random(f"opening {seed}")
    alone = [kind for kind in (Kind.ROLLING_RESTART, Kind.KILL) if kind in kinds]
    rounds = [[_draw(kind, dice)] for kind in alone]
    of_cluster = [kind for kind in kinds if kind in CLUSTER_KINDS]
    others = [kind for kind in kinds if kind not in alone and kind not in CLUSTER_KINDS]
    deck = [*dice.sample(of_cluster, len(of_cluster)), *dice.sample(others, len(others))]
    while deck:
        rounds.append(_take_round(deck, 3, dice))
    return rounds


def sequel(seed: int, kinds: Sequence[Kind]) -> Iterator[list[Fault]]:
    """Rounds of one to five faults, without end."""
    dice = random.Random(f"sequel {seed}")
    while True:
        yield _take_round(dice.sample(kinds, len(kinds)), dice.choice([1, 1, 3, 4, 5, 5]), dice)

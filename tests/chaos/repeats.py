"""Finds the records that were handled more than once, and decides whether the promises allow that."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from chaos.evidence import Assignment, Call, Ending, Evidence, Place
from chaos.plan import CLUSTER_KINDS, LINK_KINDS, SESSION_SECONDS, Kind

ACKNOWLEDGEMENT_SECONDS = 2
"""How long an undisturbed member may take to learn that its output is written."""


@dataclass(frozen=True)
class Repeat:
    wasted: Call
    """The successful call that did not count."""
    owner: Assignment
    """That call's assignment. How it ended is the cause."""
    heir: Assignment
    """The one that handled the record too."""


def find_repeats(evidence: Evidence) -> list[Repeat]:
    successes: dict[Place, dict[Assignment, Call]] = defaultdict(dict)
    for call in evidence.calls:
        if call.done and call.assignment:
            successes[call.place][call.assignment] = call
    repeats = []
    for calls in successes.values():
        for owner, heir in pairwise(sorted(calls, key=lambda each: each.began)):
            # A member that was cut off can hear of an assignment after the group has given it to another.
            if heir.ending == Ending.LOST and heir.ended < owner.ended and owner.ending == Ending.REVOKED:
                owner, heir = heir, owner
            repeats.append(Repeat(calls[owner], owner, heir))
    return repeats


def disturbed(evidence: Evidence, member: int, since: float, until: float) -> bool:
    """Whether a fault stood between this member and the brokers at some time in this span."""
    return any(
        each.began <= until and since <= each.recovered + SESSION_SECONDS
        for each in evidence.incidents
        if each.fault.kind in CLUSTER_KINDS
        or (each.fault.kind in (Kind.FREEZE, *LINK_KINDS) and each.fault.target == member)
    )


def ended_disturbed(evidence: Evidence, owner: Assignment) -> bool:
    return disturbed(evidence, owner.member, owner.ended, owner.ended)


def after_clean_handover(evidence: Evidence, repeats: list[Repeat]) -> Iterator[str]:
    """Only a fault excuses a lost partition. A revoke also needs the member's warning that it ran out of time."""
    for repeat in repeats:
        owner = repeat.owner
        admitted = owner.ending == Ending.LOST or owner.warned
        if owner.ending != Ending.KILLED and not (admitted and ended_disturbed(evidence, owner)):
            yield f"{repeat.wasted.place} was handled by {owner}, and by {repeat.heir.process}"


def from_before_last_commit(evidence: Evidence, repeats: list[Repeat]) -> Iterator[str]:
    """After a kill, a repeated record is not in the last commit, and had not finished in time to be."""
    written = {output.call: output.written for output in evidence.outputs}
    by_kill: dict[tuple[Assignment, Assignment], list[Call]] = defaultdict(list)
    for repeat in repeats:
        if repeat.owner.ending == Ending.KILLED:
            by_kill[repeat.owner, repeat.heir].append(repeat.wasted)
    for (owner, heir), calls in by_kill.items():
        until = min(owner.ended, heir.began)
        commits = [each for each in evidence.commits if each.partition == owner.partition and each.time < until]
        # One commit is in flight at a time, so the last one was put together after the one before it was stored.
        collected = commits[-2].time if len(commits) > 1 else 0
        for call in calls:
            finished = written.get(call.name, until) + ACKNOWLEDGEMENT_SECONDS
            if commits and commits[-1].covers(call.place.offset):
                yield f"{call.place} was in the last commit of {owner}, yet {heir.process} handled it"
            elif finished < collected and not disturbed(evidence, owner.member, call.began, until):
                yield f"{call.place} had finished, yet the last commit of {owner} left it out"

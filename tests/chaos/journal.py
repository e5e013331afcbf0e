"""Reads what tests/programs/chaos_member.cpp printed."""

import re
from collections.abc import Iterable

from chaos.evidence import Assignment, Call, Ending, Life, Place

_EVENT = re.compile(r"(\d+\.\d+) (\w+) (.*)\n")
_WARNING = "so the next owner repeats"
_WARNING_REACH_SECONDS = 25


def read_journal(life: Life, lines: Iterable[str]) -> tuple[list[Assignment], list[Call]]:
    assignments: dict[str, Assignment] = {}
    calls: dict[str, Call] = {}
    warnings: list[float] = []
    for match in filter(None, map(_EVENT.fullmatch, lines)):
        time, event, words = float(match[1]), match[2], match[3].split()
        if event in ("begin", "copy"):
            place = Place(int(words[2]), int(words[3]))
            calls[words[0]] = Call(
                f"{life.name} {words[0]}", place, assignments.get(words[1]), time, of_copy=event == "copy"
            )
        elif event == "end":
            calls[words[0]].ended, calls[words[0]].done = time, words[1] == "done"
        elif event == "assigned":
            ending = Ending.KILLED if life.signal == "SIGKILL" else Ending.REVOKED
            assignments[words[0]] = Assignment(life.member, life.name, int(words[1]), time, life.ended, ending)
        elif event in (Ending.REVOKED, Ending.LOST):
            assignments[words[0]].ended, assignments[words[0]].ending = time, Ending(event)
        elif _WARNING in match[3]:
            warnings.append(time)
    for each in assignments.values():
        each.warned = any(abs(each.ended - time) < _WARNING_REACH_SECONDS for time in warnings)
    return list(assignments.values()), list(calls.values())

"""The arithmetic: from what contenders print to whether a target is met. Nothing here does I/O."""

import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

TROUPE = "troupe"

Round = Mapping[str, float]
"""A line that a contender printed."""


@dataclass(frozen=True)
class Spread:
    median: float
    low: float
    high: float
    values: list[float]


@dataclass(frozen=True)
class Result:
    """How one contender did at one workload. Only one that `ran` has figures."""

    status: Literal["ran", "failed", "unable", "unavailable"]
    records: int = 0
    figures: dict[str, Spread] = field(default_factory=dict)
    problem: str = ""


@dataclass(frozen=True)
class Target:
    """A bound on one of Troupe's figures: on its median, or on how that compares with a rival's."""

    text: str
    figure: str
    sense: Literal["at least", "at most"]
    bound: float
    rivals: tuple[str, ...] = ()
    """Of several, the fastest counts."""
    by: Literal["ratio", "difference", "worst"] = "ratio"
    """`worst` is for an upper bound that every round must keep."""


@dataclass(frozen=True)
class Verdict:
    target: Target
    outcome: Literal["met", "missed", "not measured"]
    value: float | None = None
    rival: str | None = None


def discrepancy(rounds: Sequence[Round], wanted_rounds: int, ends: Sequence[int]) -> str | None:
    """Says how the rounds differ from each handling once every record of partitions that end at these offsets."""
    records = sum(ends)
    offset_sum = sum(end * (end - 1) // 2 for end in ends)
    for number, each in enumerate(rounds):
        if each["records"] != records:
            return f"round {number} handled {each['records']} records of {records}"
        if each["offset_sum"] != offset_sum:
            return f"round {number} handled the wrong records: offsets add up to {each['offset_sum']}, not {offset_sum}"
    return None if len(rounds) == wanted_rounds else f"it reported {len(rounds)} rounds of {wanted_rounds}"


def miscount(outputs: Iterable[tuple[bytes, bytes]], rounds: int, wanted: int) -> str | None:
    """Says how the outputs differ from `wanted` counts that rise by one for each key, from 1 in each round."""
    last: dict[bytes, int] = {}
    written = starts = 0
    for key, value in outputs:
        count = int(value)
        if count not in (1, last.get(key, 0) + 1):
            return f"it counted {count} after {last.get(key, 0)} for the key {key!r}"
        last[key] = count
        written += 1
        starts += count == 1
    if starts != rounds * len(last):
        return f"it began to count {starts} times, for {len(last)} keys in {rounds} rounds"
    return None if written == wanted else f"it wrote {written} records of {wanted}"


def _figures(line: Round) -> dict[str, float]:
    derived = {
        "rate": line["records"] / line["seconds"],
        "cpu_us": 1e6 * line["cpu_seconds"] / line["records"],
        "core_percent": 100 * line["cpu_seconds"] / line["seconds"],
    }
    return derived | {name: value for name, value in line.items() if name not in ("records", "offset_sum")}


def summarize(rounds: Sequence[Round], warm_up: int) -> Result:
    """The spread of each figure over the rounds after the warm-up."""
    kept = [_figures(each) for each in rounds[warm_up:]]
    columns = {name: [each[name] for each in kept] for name in kept[0]}
    figures = {name: Spread(statistics.median(each), min(each), max(each), each) for name, each in columns.items()}
    return Result("ran", int(rounds[-1]["records"]), figures)


def judge(target: Target, results: Mapping[str, Result]) -> Verdict:
    """If Troupe failed, it has missed. If a rival did, the others cannot stand in for it."""
    ours = results.get(TROUPE)
    if ours and ours.status == "failed":
        return Verdict(target, "missed")
    rivals = {name: results[name] for name in target.rivals if name in results}
    finishers = [name for name, each in rivals.items() if each.status == "ran"]
    incomparable = target.rivals and (not finishers or any(each.status == "failed" for each in rivals.values()))
    if not ours or ours.status != "ran" or incomparable:
        return Verdict(target, "not measured")
    own = ours.figures[target.figure]
    value = own.high if target.by == "worst" else own.median
    rival = max(finishers, key=lambda name: rivals[name].figures["rate"].median, default=None)
    if rival:
        theirs = rivals[rival].figures[target.figure].median
        value = value / theirs if target.by == "ratio" else value - theirs
    met = value >= target.bound if target.sense == "at least" else value <= target.bound
    return Verdict(target, "met" if met else "missed", value, rival)

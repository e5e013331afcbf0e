"""A run's results, as JSON, as lines for a terminal and as Markdown."""

import json
import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field

from bench.race.verdict import Result, Spread, Target, Verdict

_UNITS = {
    "rate": "records/s",
    "cpu_us": "µs CPU",
    "scheduler_us": "µs on the scheduler",
    "rss_mib": "MiB",
    "core_percent": "% of a core",
    "median_ms": "ms median",
    "p99_ms": "ms p99",
    "gap_ms": "ms gap",
}
_EXCUSES = {"unable": "cannot do this workload", "unavailable": "not available", "failed": "FAILED: "}
_USUAL = ("rate", "cpu_us", "rss_mib")


@dataclass(frozen=True)
class Heat:
    """One workload's results, by the name of the entry."""

    name: str
    title: str
    columns: tuple[str, ...]
    results: dict[str, Result]
    verdicts: list[Verdict]


@dataclass(frozen=True)
class Report:
    date: str
    machine: str
    rounds: int
    size: float
    contenders: dict[str, str] = field(default_factory=dict)
    heats: list[Heat] = field(default_factory=list)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n"

    @staticmethod
    def from_json(text: str) -> "Report":
        """Raises ValueError, KeyError or TypeError for text that `to_json` did not write."""
        data = json.loads(text)
        for heat in data["heats"]:
            for name, each in heat["results"].items():
                figures = {figure: Spread(**spread) for figure, spread in each["figures"].items()}
                heat["results"][name] = Result(**each | {"figures": figures})
            for each in heat["verdicts"]:
                each["target"] = Target(**each["target"] | {"rivals": tuple(each["target"]["rivals"])})
            heat |= {"columns": tuple(heat["columns"]), "verdicts": [Verdict(**each) for each in heat["verdicts"]]}
        return Report(**data | {"heats": [Heat(**each) for each in data["heats"]]})


def number(value: float) -> str:
    """With three significant digits, and no exponent."""
    places = 2 - math.floor(math.log10(abs(value))) if value else 0
    return f"{round(value, places):,.{max(places, 0)}f}"


def _spread(figure: Spread) -> str:
    low, high = number(figure.low), number(figure.high)
    return number(figure.median) + ("" if low == high else f" ({low}-{high})")


def _excuse(result: Result) -> str:
    return _EXCUSES[result.status] + result.problem


def _measured(verdict: Verdict) -> str:
    named = f" ({verdict.rival})" if verdict.rival and len(verdict.target.rivals) > 1 else ""
    return "-" if verdict.value is None else number(verdict.value) + named


def result_line(name: str, result: Result, columns: tuple[str, ...]) -> str:
    if result.status != "ran":
        return f"  {name:<20} {_excuse(result)}"
    shown = (each for each in columns if each in result.figures)
    cells = (f"{_spread(result.figures[each])} {_UNITS[each]}".ljust(42 if each == "rate" else 26) for each in shown)
    return f"  {name:<20} {' '.join(cells)}".rstrip()


def verdict_line(verdict: Verdict) -> str:
    target = verdict.target
    return f"  {verdict.outcome + ':':<20} {target.text}: {_measured(verdict)}, wanted {target.sense} {target.bound:g}"


def _row(*cells: str) -> str:
    """A failure's text comes from a log, so it may hold anything."""
    safe = (each.replace("|", "\\|").replace("<", "&lt;") for each in cells)
    return f"| {' | '.join(safe)} |"


def _table(*headings: str) -> tuple[str, ...]:
    return "", _row(*headings), "|---" * len(headings) + "|"


def tally(report: Report) -> str:
    """How many targets had each outcome."""
    outcomes = Counter(each.outcome for heat in report.heats for each in heat.verdicts)
    return ", ".join(f"{count} {outcome}" for outcome, count in outcomes.items())


def markdown(report: Report, chart: str) -> Iterator[str]:
    """The lines of the figures in docs/internals/performance.md."""
    size = "" if report.size == 1 else f", at `--size {report.size:g}`"
    rounds = "One round" if report.rounds == 1 else f"Medians of {report.rounds} rounds"
    yield f"{rounds} on {report.date}{size}, with ranges in brackets."
    yield f"The machine: {report.machine}."
    yield f"Targets: {tally(report)}."
    yield from ("", f"![Each contender's rate, as a share of the limit's]({chart})")

    yield from _table("Workload", "Troupe's", "Target", "Measured", "Verdict")
    for heat in report.heats:
        for index, each in enumerate(heat.verdicts):
            outcome = "**missed**" if each.outcome == "missed" else each.outcome
            wanted = f"{each.target.sense} {each.target.bound:g}"
            title = "" if index else f"`{heat.name}`: {heat.title}"
            yield _row(title, each.target.text, wanted, _measured(each), outcome)

    yield from _table("Workload", "Contender", "Records", "Records/s", "CPU per record, µs", "Peak RSS, MiB", "Other")
    for heat in report.heats:
        present = [(name, each) for name, each in heat.results.items() if each.status != "unavailable"]
        for index, (name, result) in enumerate(present):
            first = "" if index else f"`{heat.name}`"
            if result.status != "ran":
                yield _row(first, name, "", "", "", "", _excuse(result))
                continue
            cells = {each: _spread(result.figures[each]) for each in heat.columns if each in result.figures}
            other = "; ".join(f"{text} {_UNITS[each]}" for each, text in cells.items() if each not in _USUAL)
            yield _row(first, name, f"{result.records:,}", *(cells.get(each, "") for each in _USUAL), other)

    yield from _table("Contender", "Version and settings, as it reports them")
    yield from (_row(*each) for each in report.contenders.items())

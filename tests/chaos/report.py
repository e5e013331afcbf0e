"""The figures of a run, as text."""

import math
from collections import Counter
from collections.abc import Iterator
from statistics import median

from chaos.audit import memory_by_quarter
from chaos.evidence import Assignment, Ending, Evidence, History, Incident, Verdict
from chaos.plan import Kind
from chaos.repeats import ended_disturbed, find_repeats

_EXAMPLES = 5


def _recovery(incidents: list[Incident]) -> str:
    times = [each.recovered - each.lifted for each in incidents if each.recovered < math.inf]
    return f"{len(incidents):>12}" + (f"{median(times):>8.1f}{max(times):>7.1f}" if times else f"{'-':>8}{'-':>7}")


def _faults(history: History) -> Iterator[str]:
    yield f"{'Seconds to recover':<20}{'alone':>12}  median  worst{'overlapping':>12}  median  worst"
    for kind in Kind:
        if own := [each for each in history.incidents if each.fault.kind == kind]:
            columns = (_recovery([each for each in own if each.alone == alone]) for alone in (True, False))
            yield f"  {kind:<18}{''.join(columns)}"
    overlapping = sum(not each.alone for each in history.incidents)
    yield ""
    yield f"Faults    {len(history.incidents):,}, of which {overlapping:,} shared their round"
    yield f"Memory    {', '.join(f'{each / 2**20:.1f}' for each in memory_by_quarter(history))} MiB by quarter"


def _repeats(evidence: Evidence) -> Iterator[str]:
    def cause(owner: Assignment) -> str:
        if owner.ending != Ending.REVOKED:
            return owner.ending
        return "revoked in a fault" if ended_disturbed(evidence, owner) else "revoked cleanly"

    causes = {each: cause(each) for each in evidence.assignments}
    ends = Counter(causes.values())
    repeated = Counter(causes[each.owner] for each in find_repeats(evidence))
    yield f"{'Assignments':<20}{'count':>12}{'records repeated':>18}"
    for name in ("revoked cleanly", "revoked in a fault", Ending.LOST, Ending.KILLED):
        yield f"  {name:<18}{ends[name]:>12,}{repeated[name]:>18,}"


def figures(evidence: Evidence) -> Iterator[str]:
    yield f"Produced  {len(evidence.records):,} records, {sum(each.bad for each in evidence.records.values()):,} bad"
    yield f"Handled   {sum(call.done for call in evidence.calls):,} times, in {len(evidence.calls):,} calls"
    yield f"Written   {len(evidence.outputs):,} outputs, {len(evidence.dead_letters):,} dead letters"
    yield f"Retried   {len(evidence.copies):,} copies, in {sum(call.of_copy for call in evidence.calls):,} calls"
    yield f"Commits   {len(evidence.commits):,}, {sum(bool(each.beyond) for each in evidence.commits):,} with gaps"
    yield ""
    yield from _repeats(evidence)


def report(history: History, verdict: Verdict) -> Iterator[str]:
    yield from _faults(history)
    yield from verdict.figures
    yield ""
    yield from checks(verdict)


def checks(verdict: Verdict) -> Iterator[str]:
    yield "Broken promises"
    for check, found in verdict.breaches.items():
        yield f"  {check:<38}{len(found):>10,}"
        yield from (f"      {each}" for each in found[:_EXAMPLES])

"""The checks. Each yields one sentence for each breach of its promise."""

import math
from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate, pairwise
from statistics import median

from chaos import repeats
from chaos.evidence import Assignment, Call, Evidence, History, Place

MEMORY_GROWTH_BYTES = 8 << 20
SHUTDOWN_SECONDS = 25 + 5
"""Troupe's timeout, and time for a loaded machine to end the process and notice."""


def _first_written(evidence: Evidence) -> dict[Place, float]:
    """When Kafka first held each record's result: a good one's output, or a bad one's dead letter."""
    succeeded = {call.name: call.place for call in evidence.calls if call.done}
    results = [(succeeded[each.call], each.written) for each in evidence.outputs if each.call in succeeded]
    results += [(each.place, each.written) for each in evidence.dead_letters if evidence.records[each.place].bad]
    return dict(sorted(results, key=lambda result: result[1], reverse=True))


def _lane_predecessors(evidence: Evidence) -> dict[Place, Place | None]:
    latest: dict[tuple[int, str], Place] = {}
    before: dict[Place, Place | None] = {}
    for place, record in evidence.records.items():
        before[place] = latest.get((place.partition, record.key))
        latest[place.partition, record.key] = place
    return before


def _all_places(evidence: Evidence) -> list[Place]:
    return [*evidence.records, *(copy.place for copy in evidence.copies)]


def lost(evidence: Evidence) -> Iterator[str]:
    written = _first_written(evidence)
    for place, record in evidence.records.items():
        if place not in written:
            yield f"{place} has no {'dead letter' if record.bad else 'output from a successful call'}"


def committed_early(evidence: Evidence) -> Iterator[str]:
    """A record is finished once Kafka holds its result or a copy of it, and a copy once Kafka holds the result."""
    results = _first_written(evidence)
    written = dict(results)
    for copy in evidence.copies:
        written[copy.original] = min(copy.written, written.get(copy.original, math.inf))
        written[copy.place] = results.get(copy.original, math.inf)
    times: dict[int, list[float]] = defaultdict(list)
    for place in _all_places(evidence):
        times[place.partition].append(written.get(place, math.inf))
    all_before = {partition: [0.0, *accumulate(each, max)] for partition, each in times.items()}
    for commit in evidence.commits:
        prefixes = all_before[commit.partition]
        needed = [prefixes[commit.offset] if commit.offset < len(prefixes) else math.inf]
        needed += [written.get(Place(commit.partition, offset), math.inf) for offset in commit.beyond]
        if max(needed) > commit.time:
            yield f"the commit of {commit.partition}@{commit.offset} at {commit.time:.3f} covers an unfinished record"


def copies_run_early(evidence: Evidence) -> Iterator[str]:
    due = {copy.original: copy.due for copy in sorted(evidence.copies, key=lambda each: each.due, reverse=True)}
    for call in evidence.calls:
        if call.of_copy and call.began < due.get(call.place, math.inf):
            yield f"call {call.name} ran a copy of {call.place} before any was due"


def good_dead_letters(evidence: Evidence) -> Iterator[str]:
    for letter in evidence.dead_letters:
        if not evidence.records[letter.place].bad:
            yield f"{letter.place} was dead-lettered at {letter.written:.3f}"


def stray_outputs(evidence: Evidence) -> Iterator[str]:
    succeeded = {call.name for call in evidence.calls if call.done}
    return (f"call {each.call} did not succeed" for each in evidence.outputs if each.call not in succeeded)


def calls_out_of_order(evidence: Evidence) -> Iterator[str]:
    """In an assignment, a lane's next call follows the last one's end: a retry of a failure, or the next record."""
    before = _lane_predecessors(evidence)
    lanes: dict[tuple[Assignment, str], list[Call]] = defaultdict(list)
    for call in evidence.lane_calls:
        if call.assignment:
            lanes[call.assignment, evidence.records[call.place].key].append(call)
        else:
            yield f"call {call.name} ran {call.place} without owning its partition"
    for calls in lanes.values():
        for last, call in pairwise(calls):
            retries = call.place == last.place and not last.done
            follows = before[call.place] == last.place and (last.done or evidence.records[last.place].may_fail)
            if call.began < last.ended or not (retries or follows):
                yield f"call {call.name} ran {call.place} out of turn, after call {last.name} of {last.place}"


def overtaking(evidence: Evidence) -> Iterator[str]:
    """Across all members, no record starts before the one ahead of it in its lane has had its turn."""
    before = _lane_predecessors(evidence)
    settled: dict[Place, float] = defaultdict(lambda: math.inf)
    for call in evidence.lane_calls:
        if call.done or evidence.records[call.place].may_fail:
            settled[call.place] = min(settled[call.place], call.ended)
    for call in evidence.lane_calls:
        if (ahead := before[call.place]) and call.began < settled[ahead]:
            yield f"call {call.name} ran {call.place} before anyone had handled {ahead}"


def outputs_out_of_order(evidence: Evidence) -> Iterator[str]:
    """An output that was written twice counts where its last copy is."""
    calls = {call.name: call for call in evidence.lane_calls}
    last_copies = {output.call: index for index, output in enumerate(evidence.outputs) if output.call in calls}
    latest: dict[tuple[Assignment | None, str], Place] = {}
    for name in sorted(last_copies, key=last_copies.__getitem__):
        call = calls[name]
        lane = call.assignment, evidence.records[call.place].key
        if latest.get(lane, call.place) > call.place:
            yield f"the output of call {name} for {call.place} follows that for {latest[lane]}"
        latest[lane] = call.place


def stuck(evidence: Evidence) -> Iterator[str]:
    yield from evidence.stalls
    ends = {place.partition: place.offset + 1 for place in _all_places(evidence)}
    committed = {commit.partition: commit.offset for commit in evidence.commits}
    for partition, end in ends.items():
        if committed.get(partition, 0) < end:
            yield f"partition {partition} is committed up to {committed.get(partition, 0)} of {end}"


def bad_exits(history: History) -> Iterator[str]:
    for life in history.lives:
        if life.signal is None:
            yield f"{life.name} ended by itself, with status {life.status}"
        elif life.signal == "SIGTERM" and (life.status != 0 or life.ended - life.signalled > SHUTDOWN_SECONDS):
            yield f"{life.name} ended {life.ended - life.signalled:.1f} s after SIGTERM, with status {life.status}"


def memory_by_quarter(history: History) -> list[float]:
    samples, count = history.memory, len(history.memory)
    return [median(samples[count * part // 4 : count * (part + 1) // 4]) for part in range(4)] if count >= 4 else []


def memory_growth(evidence: Evidence) -> Iterator[str]:
    """The first quarter is the warm-up."""
    quarters = memory_by_quarter(evidence)
    if not quarters:
        yield "memory was not measured"
    elif (growth := quarters[3] - quarters[1]) > MEMORY_GROWTH_BYTES:
        yield f"memory grew by {growth / 2**20:.1f} MiB from the second quarter of the run to the last"


def audit(evidence: Evidence) -> dict[str, list[str]]:
    """The breaches that each check finds."""
    repeated = repeats.find_repeats(evidence)
    return {
        "lost": [*lost(evidence)],
        "committed before finished": [*committed_early(evidence)],
        "retried early": [*copies_run_early(evidence)],
        "dead letters among good records": [*good_dead_letters(evidence)],
        "outputs of failed calls": [*stray_outputs(evidence)],
        "out of order within an assignment": [*calls_out_of_order(evidence), *outputs_out_of_order(evidence)],
        "ahead of its lane across members": [*overtaking(evidence)],
        "repeated after a clean handover": [*repeats.after_clean_handover(evidence, repeated)],
        "repeated from before the last commit": [*repeats.from_before_last_commit(evidence, repeated)],
        "stuck": [*stuck(evidence)],
        "crashes and late exits": [*bad_exits(evidence)],
        "memory growth": [*memory_growth(evidence)],
    }

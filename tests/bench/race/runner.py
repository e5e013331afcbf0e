"""Runs the contenders' processes, and checks what they say against the topics."""

import asyncio
import contextlib
import json
import sys
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.race.topics import Topics
from bench.race.verdict import Result, Round, discrepancy, miscount, summarize
from bench.race.workloads import PEERS, Entry, Job, Workload
from chaos.children import PATIENCE_SECONDS, output_of

_HERE = Path(__file__).resolve().parent
_UNABLE, _UNAVAILABLE = 3, 4
_PEER_WARM_UP = 3
"""Rounds in which a JVM compiles its code and sizes its heap."""


@dataclass(frozen=True)
class _Exit:
    status: int
    rss_mib: float
    lines: list[str]


async def _execute(command: Sequence[str | Path], log: Path) -> _Exit:
    output = await output_of([sys.executable, "-I", "-S", _HERE / "peak.py", *command], log)
    *lines, last = filter(None, output.splitlines())
    return _Exit(lines=lines, **json.loads(last))


class _NoFiguresError(Exception):
    def __init__(self, result: Result) -> None:
        self.result = result


class Runner:
    def __init__(self, programs: Path, topics: Topics, logs: Path, rounds: int, size: float) -> None:
        self._programs = programs
        self._topics = topics
        self._logs = logs
        self._rounds = rounds
        self._patience = PATIENCE_SECONDS * max(size, 1)
        self._unavailable: set[str] = set()

    async def describe(self, contender: str) -> str:
        """Its version and settings. A peer is built now, so that no compiler runs beside a round."""
        log = self._logs / f"{contender}.log"
        program, *name = self._command(contender)
        end = await _execute([program, "--describe", *name], log)
        if end.status == _UNAVAILABLE:
            self._unavailable.add(contender)
            return f"not available: {_last_line(log)}"
        return " ".join(end.lines) if end.status == 0 else f"cannot be started: {_last_line(log)}"

    async def run(self, workload: Workload) -> AsyncIterator[tuple[str, Result]]:
        """Troupe and the limit take turns, in a new process for each round. Then each peer runs all of its own."""
        ours = [each for each in workload.entries if each.contender not in PEERS]
        for each in ours:
            if not each.job.rate:
                await self._topics.filled(each.shape)
        rounds: dict[str, list[Round]] = {each.name: [] for each in ours}
        stopped: dict[str, Result] = {}
        for each in ours * (1 + self._rounds):
            try:
                if each.name not in stopped:
                    rounds[each.name] += await self._process(workload, each, 1)
            except _NoFiguresError as error:
                stopped[each.name] = error.result
        for name, lines in rounds.items():
            yield name, stopped.get(name) or summarize(lines, warm_up=1)

        for each in workload.entries:
            if each.contender in PEERS:
                try:
                    result = summarize(await self._process(workload, each, _PEER_WARM_UP + self._rounds), _PEER_WARM_UP)
                except _NoFiguresError as error:
                    result = error.result
                yield each.name, result

    def _command(self, contender: str) -> list[str | Path]:
        if contender in PEERS:
            return [_HERE.parent / "peers" / "run", contender]
        return [self._programs / f"race_{contender}"]

    async def _process(self, workload: Workload, entry: Entry, rounds: int) -> list[Round]:
        if entry.contender in self._unavailable:
            raise _NoFiguresError(Result("unavailable"))
        topics, shape, job = self._topics, entry.shape, entry.job
        log = self._logs / f"{workload.name}-{entry.contender}.log"
        async with contextlib.AsyncExitStack() as scratch:
            topic = await (
                scratch.enter_async_context(topics.empty(shape.partitions)) if job.rate else topics.filled(shape)
            )
            output = await scratch.enter_async_context(topics.empty(shape.partitions)) if job.emit else ""
            options = {"brokers": topics.brokers, "topic": topic, "group": topics.fresh_name(), "emit": output}
            numbers = {"records": shape.records, "rounds": rounds, "concurrency": job.concurrency, "sink": job.sink}
            scene = {"scene": job.scene, "rate": job.rate, "partitions": shape.partitions}
            given = {**options, **numbers, "work": job.work, "micros": job.micros}
            given |= scene if job.scene != "backlog" else {}
            flags = [word for name, value in given.items() if value for word in (f"--{name}", str(value))]
            flags += ["-X", "troupe.transactions=true"] if job.transactions else []
            try:
                async with asyncio.timeout(self._patience * rounds):
                    end = await _execute([*self._command(entry.contender), *flags], log)
            except TimeoutError:
                result = Result("failed", problem=f"it had not finished after {self._patience * rounds:.0f} s")
            else:
                printed = [json.loads(each) for each in end.lines if each.startswith("{")]  # A JVM may warn on stdout.
                lines: list[Round] = [each | {"rss_mib": end.rss_mib} for each in printed]
                problem = await self._problem(lines, rounds, job, topic, output) if end.status == 0 else None
                if end.status == 0 and not problem:
                    return lines
                result = _without_figures(end.status, problem or f"status {end.status}: {_last_line(log)}")
        raise _NoFiguresError(result)

    async def _problem(self, lines: list[Round], rounds: int, job: Job, topic: str, output: str) -> str | None:
        ends = await self._topics.ends(topic)
        problem = discrepancy(lines, rounds, ends)
        if problem or not output:
            return problem
        wanted = rounds * sum(ends)
        if job.work == "count":
            return await asyncio.to_thread(miscount, self._topics.committed(output), rounds, wanted)
        if job.transactions:
            written = await asyncio.to_thread(sum, (1 for _ in self._topics.committed(output)))
        else:
            written = sum(await self._topics.ends(output))
        return None if written == wanted else f"it wrote {written} records of {wanted}"


def _without_figures(status: int, problem: str) -> Result:
    if status in (_UNABLE, _UNAVAILABLE):
        return Result("unable" if status == _UNABLE else "unavailable")
    return Result("failed", problem=problem)


def _last_line(log: Path) -> str:
    line = log.read_text(errors="replace").strip().rpartition("\n")[2]
    return "".join(filter(str.isprintable, line))[:200]

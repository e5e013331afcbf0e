"""Races Troupe against a bare librdkafka loop and its peers, on Apache Kafka, and judges each target.

Exits with 0 if every contender handled every record, whether or not the targets were met; 1 if one did not; and 2 if
the run could not be completed.
"""

import argparse
import contextlib
import datetime
import os
import platform
import re
import sys
from functools import partial
from pathlib import Path

from bench.race import chart
from bench.race.report import Heat, Report, markdown, result_line, tally, verdict_line
from bench.race.runner import Runner
from bench.race.topics import Topics
from bench.race.verdict import Result, judge
from bench.race.workloads import CONTENDERS, WORKLOADS
from chaos.children import HarnessError, output_of
from chaos.command import conduct

_ROOT = Path(__file__).resolve().parents[3]
_PAGE = _ROOT / "docs" / "internals" / "performance.md"
_FIGURES = re.compile(r"(?<=<!-- figures -->\n).*(?=<!-- end of figures -->)", re.DOTALL)

say = partial(print, flush=True)


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add_list = partial(add, nargs="+", action="extend", metavar="NAME", help="only these of %(choices)s")
    add_list("--workload", choices=[each.name for each in WORKLOADS])
    add_list("--contender", choices=CONTENDERS)
    add("--rounds", type=int, default=5, help="how many count, after the warm-up (default: 5)")
    add("--size", type=float, default=1, help="multiplies the records of every topic (default: 1)")
    add("--json", type=Path, default=_ROOT / "build" / "bench.json", help="the results (default: build/bench.json)")
    add("--publish", action="store_true", help="run nothing; write that file's tables and chart into docs")
    add("--keep", action="store_true", help="keep the logs of a run that passes")
    add("--programs", type=Path, required=True, help=argparse.SUPPRESS)  # ./dev builds them, and passes it.
    options = parser.parse_args()
    if options.rounds < 1:
        parser.error(f"--rounds takes a number from 1, not {options.rounds}")
    if not 0 < options.size <= 100:
        parser.error(f"--size takes a number above 0 and up to 100, not {options.size}")
    if options.json.is_dir() or not options.json.parent.is_dir():
        parser.error(f"--json takes a file in a directory that exists, not {options.json}")
    return options


def machine() -> str:
    model = re.search(r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    system = platform.freedesktop_os_release()["PRETTY_NAME"]
    cores = len(os.sched_getaffinity(0))
    return f"{cores} cores of {model[1] if model else platform.machine()}, {memory:.0f} GiB, {system}"


async def open_kafka(log: Path, cleanup: contextlib.AsyncExitStack) -> str:
    """The tests' cluster. It is started, and stopped in the end, unless it runs already."""
    script = _ROOT / "tests" / "kafka" / "kafka"
    cleanup.push_async_callback(output_of, [script, "after-tests"], log)
    await output_of([script, "before-tests"], log)
    return os.environ.get("TEST_KAFKA") or f"127.0.0.1:{os.environ.get('TEST_KAFKA_PORT') or 19092}"


async def play(options: argparse.Namespace, directory: Path, cleanup: contextlib.AsyncExitStack) -> bool:
    wanted = [each for each in WORKLOADS if not options.workload or each.name in options.workload]
    workloads = [cut for each in wanted if (cut := each.cut(options.contender or CONTENDERS, options.size)).entries]
    if not workloads:
        raise HarnessError("none of these contenders runs any of these workloads; see docs/internals/performance.md")
    brokers = await open_kafka(directory / "kafka.log", cleanup)
    topics = Topics(brokers, options.programs / "race_fill", directory / "fill.log")
    cleanup.push_async_callback(topics.delete_all)
    runner = Runner(options.programs, topics, directory, options.rounds, options.size)

    report = Report(datetime.date.today().isoformat(), machine(), options.rounds, options.size)
    say(f"{report.machine}. Medians and ranges; rounds: {report.rounds}. While it runs, logs are in {directory}\n")
    for name in dict.fromkeys(entry.contender for each in workloads for entry in each.entries):
        report.contenders[name] = await runner.describe(name)
        say(f"{name}: {report.contenders[name]}")

    for index, workload in enumerate(workloads):
        await topics.keep_only({entry.shape for each in workloads[index:] for entry in each.entries})
        say(f"\n{workload.name}: {workload.title}")
        results: dict[str, Result] = {}
        async for name, result in runner.run(workload):
            results[name] = result
            say(result_line(name, result, workload.columns))
        verdicts = [judge(each, results) for each in workload.targets]
        say(*map(verdict_line, verdicts), sep="\n")
        report.heats.append(Heat(workload.name, workload.title, workload.columns, results, verdicts))
        options.json.write_text(report.to_json())

    say(f"\nTargets: {tally(report)}. See {options.json}")
    return all(each.status != "failed" for heat in report.heats for each in heat.results.values())


def publish(source: Path) -> int:
    picture = _PAGE.with_suffix(".svg")
    try:
        report = Report.from_json(source.read_text())
        tables, drawing = "\n".join(markdown(report, picture.name)), chart.svg(report)
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        why = error.strerror if isinstance(error, OSError) else "it is not what ./dev bench writes"
        print(f"bench: {source} holds no results ({why}); run ./dev bench first, or name --json", file=sys.stderr)
        return 2
    page, found = _FIGURES.subn(lambda _: f"\n{tables}\n\n", _PAGE.read_text())
    if not found:
        print(f"bench: {_PAGE} needs the lines <!-- figures --> and <!-- end of figures -->", file=sys.stderr)
        return 2
    _PAGE.write_text(page)
    picture.write_text(drawing)
    say(f"Replaced all figures in {_PAGE} and {picture} with {len(report.heats)} of {len(WORKLOADS)} workloads.")
    say("The prose there and in README.md is unchanged, so check it against them.")
    return 0


def main() -> int:
    options = read_options()
    return publish(options.json) if options.publish else conduct("bench", partial(play, options), options.keep)


if __name__ == "__main__":
    sys.exit(main())

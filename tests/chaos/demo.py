"""Runs a sample as three processes, kills some in the middle of their work, and checks that the result is exact.

Exits with 0 if it is, 1 if it is not, and 2 if the run could not be completed.
"""

import argparse
import asyncio
import contextlib
import re
import sys
from collections.abc import Awaitable, Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from chaos.admin import Admin
from chaos.children import HarnessError, StallError, end, spawn, until
from chaos.cluster import Cluster
from chaos.command import conduct, parse_options
from chaos.counter import Counter
from chaos.ledger import Ledger
from chaos.plan import TIMER_SECONDS, Fault, Kind
from chaos.report import checks
from chaos.sample import Sample
from chaos.shop import Shop
from chaos.subject import Venue
from chaos.windows import WINDOW_SECONDS, Windows

_SETTINGS = ["session.timeout.ms=3000", "heartbeat.interval.ms=500", "troupe.http.address=0"]
_BURST = 50, 0.1
tell = partial(print, flush=True)


def _venue(options: argparse.Namespace, directory: Path, brokers: str) -> Venue:
    return Venue(options.name, options.programs, directory, brokers, brokers, 0, _SETTINGS, seed=1)


async def _ledger(options: argparse.Namespace, directory: Path, cleanup: contextlib.AsyncExitStack) -> Sample:
    tell("Booking transfers into SQLite, on the embedded broker. A tenth of the records are duplicates.")
    log = directory / "broker.log"
    topics = [f"--topic=ledger-{name}:6" for name in ("transfers", "transfers-dlt", "receipts")]
    broker = await spawn([options.programs / "troupe", "broker", *topics], log)
    cleanup.push_async_callback(end, broker)

    def addresses() -> list[str]:
        return [line for line in log.read_text().splitlines() if line.startswith("127.0.0.1:")]

    async def silent() -> str | None:
        if broker.returncode is not None:
            raise HarnessError(f"the embedded broker did not start; see {log}")
        return None if addresses() else "the embedded broker has not printed its address"

    await until(silent)
    return Ledger(_venue(options, directory, addresses()[0]), postgres=False, atomic=False)


async def _on_kafka(
    make: Callable[[Venue], Sample],
    what: str,
    options: argparse.Namespace,
    directory: Path,
    cleanup: contextlib.AsyncExitStack,
) -> Sample:
    tell(f"{what} Starting Apache Kafka, since the embedded broker has no transactions.")
    cluster = Cluster(options.port, directory, nodes=1)
    cleanup.push_async_callback(cluster.close)
    await cluster.start()
    sample = make(_venue(options, directory, cluster.bootstrap()))
    await Admin(cluster).prepare(sample.group, sample.topics, sample.topic_settings)
    return sample


class _Demo(NamedTuple):
    prepare: Callable[[argparse.Namespace, Path, contextlib.AsyncExitStack], Awaitable[Sample]]
    fault: Fault
    story: str
    promise: str


_DOWN = Fault(Kind.GROUP_DOWN, length=TIMER_SECONDS + 2)
_DEMOS = {
    "ledger": _Demo(
        _ledger,
        Fault(Kind.KILL, target=1),
        "one gets SIGKILL. A new one starts.",
        "Every balance equals the sum of its transfers, and each transfer has a receipt.",
    ),
    "counter": _Demo(
        partial(_on_kafka, partial(Counter, redis=False), "Counting clicks in RocksDB."),
        Fault(Kind.WIPE, target=1),
        "one gets SIGKILL and loses its disk. A new one starts.",
        "Kafka's Java consumer saw each key count 1, 2, 3 to its total.",
    ),
    "shop": _Demo(
        partial(_on_kafka, Shop, f"Running a shop, whose orders have {TIMER_SECONDS} s to be paid."),
        _DOWN,
        f"all get SIGKILL. Orders and payments keep coming, and new members start after {_DOWN.length} s.",
        "Money and stock add up, each order has ended once, and none that was paid in time was cancelled.",
    ),
    "windows": _Demo(
        partial(_on_kafka, Windows, f"Counting views in windows of {WINDOW_SECONDS} s, so as not to wait for minutes."),
        _DOWN,
        f"all get SIGKILL. Views keep coming, and new members start after {_DOWN.length} s.",
        "Each window has one count, with every view that came in time. Each other view was reported as late.",
    ),
}


def _tell_page(sample: Sample) -> None:
    """Of the first member, which is killed only with all the others."""
    member = sample.members[0]
    for address in re.findall(r"the status page is at (\S+)", member.journal(member.lives[-1]).read_text()):
        tell(f"The first one's status page is at {address}")


async def _encore(sample: Sample) -> None:
    """The audit needs the members stopped, so these are new ones. Returns on a signal."""
    with contextlib.suppress(asyncio.CancelledError):
        for member in sample.members:
            await member.start()
        await sample.settle()
        tell("\nThree new members go on until Ctrl-C.")
        _tell_page(sample)
        await sample.feeder.feed(sample.source, *sample.burst)


async def _act(sample: Sample, fault: Fault, story: str) -> None:
    await sample.settle()
    tell("Three members share the partitions.")
    _tell_page(sample)
    feeding = asyncio.create_task(sample.feeder.feed(sample.source, *_BURST))
    try:
        await sample.catch_up(beyond=100)
        tell(f"After {sum(sample.feeder.ends):,} records, {story}")
        await sample.inflict(fault)
        await sample.settle()
    finally:
        feeding.cancel()
    await sample.drain()
    tell(f"The group has recovered, and finished all {sum(sample.feeder.ends):,} records.")


async def play(options: argparse.Namespace, directory: Path, cleanup: contextlib.AsyncExitStack) -> bool:
    prepare, fault, story, promise = _DEMOS[options.name]
    sample = await prepare(options, directory, cleanup)
    await sample.start(cleanup)
    try:
        await _act(sample, fault, story)
    except StallError as stall:
        sample.history.stalls.append(str(stall))
    await sample.stop()
    verdict = await sample.judge()
    tell("", *verdict.figures, "", sep="\n")
    tell(*([f"Exact. {promise}"] if verdict.is_sound else [*checks(verdict), "", "Not exact."]), sep="\n")
    if options.keep_running and verdict.is_sound:
        await _encore(sample)
    return verdict.is_sound


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev demo", description=__doc__)
    parser.add_argument("name", choices=_DEMOS)
    parser.add_argument("--keep-running", action="store_true", help="leave members and their status pages up")
    options = parse_options(parser, ports=6, distance=140)
    return conduct("demo", partial(play, options), options.keep)


if __name__ == "__main__":
    sys.exit(main())

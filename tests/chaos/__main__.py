"""Runs three consumers through faults on a three-node Apache Kafka, and audits what they did.

Exits with 0 if every promise held, 1 if one was broken, and 2 if the run could not be completed.
"""

import argparse
import asyncio
import os
import random
import shutil
import signal
import sys
import tempfile
from pathlib import Path

from chaos.audit import audit
from chaos.children import HarnessError
from chaos.evidence import Evidence
from chaos.report import report
from chaos.run import Run, leaves, say
from chaos.stage import PROTOCOLS, open_stage

_BUILD = Path(__file__).resolve().parents[2] / "build"


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev chaos", description=__doc__)
    add = parser.add_argument
    add("--seed", type=int, default=random.randrange(10**6), help="decides the faults and the records (default: any)")
    add("--minutes", type=float, default=2, help="how long faults go on; each kind comes at least once (default: 2)")
    add("--protocol", choices=PROTOCOLS, default="cooperative", help="the group's protocol (default: cooperative)")
    first_port = int(os.environ.get("TEST_KAFKA_PORT") or 19092) + 100
    add("--port", type=int, default=first_port, help="the first of 30 ports on loopback (default: %(default)s)")
    add("--no-retry-topic", dest="retry_topic", action="store_false", help="for a librdkafka before 2.3")
    add("--keep", action="store_true", help="keep the logs of a run that passes")
    add("--member", type=Path, required=True, help="the consumer program; ./dev builds and passes it")
    options = parser.parse_args()
    if not 0 <= options.minutes <= 24 * 60:
        parser.error(f"--minutes takes a number from 0 to 1440, not {options.minutes}")
    if not 1024 <= options.port <= 65500:
        parser.error(f"--port takes a number from 1024 to 65500, not {options.port}")
    if not os.access(options.member, os.X_OK):
        parser.error(f"there is no program at {options.member}")
    return options


async def play(options: argparse.Namespace, directory: Path) -> Evidence:
    task = asyncio.current_task()
    assert task
    for each in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        asyncio.get_running_loop().add_signal_handler(each, task.cancel)
    async with open_stage(options.member, options.protocol, options.port, directory, options.retry_topic) as stage:
        return await Run(stage, options.seed).play(options.minutes)


def judge(options: argparse.Namespace, directory: Path) -> int:
    evidence = asyncio.run(play(options, directory))
    breaches = audit(evidence)
    print("", *report(evidence, breaches), "", sep="\n")
    found = [f"{check}: {each}" for check in breaches for each in breaches[check]]
    for name, entries in (("commits", evidence.commits), ("outputs", evidence.outputs), ("breaches", found)):
        (directory / f"{name}.log").write_text("".join(f"{each}\n" for each in entries))
    return 1 if any(breaches.values()) else 0


def main() -> int:
    options = parse_options()
    _BUILD.mkdir(exist_ok=True)
    directory = Path(tempfile.mkdtemp(prefix="chaos-", dir=_BUILD))
    say(f"seed {options.seed}, {options.protocol} protocol; starting Kafka, with logs in {directory}")
    status = 2
    try:
        status = judge(options, directory)
    except* (HarnessError, asyncio.CancelledError) as errors:
        for error in leaves(errors):
            print(f"chaos: {str(error) or 'interrupted'}", file=sys.stderr)
    verdict = ("Every promise held", "A promise was broken", "There is no verdict")[status]
    if status == 0 and not options.keep:
        shutil.rmtree(directory)
    print(f"{verdict}, with seed {options.seed}." + (f" The logs are in {directory}" if directory.exists() else ""))
    return status


if __name__ == "__main__":
    sys.exit(main())

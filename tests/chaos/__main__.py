"""Runs groups of three consumers through faults on a three-node Apache Kafka, and audits what they did.

Exits with 0 if every promise held, 1 if one was broken, and 2 if the run could not be completed.
"""

import argparse
import asyncio
import contextlib
import random
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

from chaos.at_least_once import AtLeastOnce
from chaos.children import HarnessError
from chaos.cluster import RELAY, Cluster
from chaos.command import conduct, parse_options
from chaos.counter import Counter
from chaos.ledger import Ledger
from chaos.plan import NODES, Kind
from chaos.report import report
from chaos.run import Run, say
from chaos.shop import Shop
from chaos.stage import Stage
from chaos.subject import PROTOCOLS, Subject, Venue
from chaos.tenants import Tenants
from chaos.windows import Windows

_DEFAULT = "at-least-once"
_SAMPLES: dict[str, Callable[[Venue], Subject]] = {
    "ledger-postgres": partial(Ledger, postgres=True, atomic=False),
    "ledger-sqlite": partial(Ledger, postgres=False, atomic=False),
    "ledger-postgres-transactions": partial(Ledger, postgres=True, atomic=True),
    "ledger-sqlite-transactions": partial(Ledger, postgres=False, atomic=True),
    "counter-rocksdb": partial(Counter, redis=False),
    "counter-redis": partial(Counter, redis=True),
    "shop": Shop,
    "windows": Windows,
    "tenants": partial(Tenants, renames=False),
    "tenants-renamed": partial(Tenants, renames=True),
}
_FAULTS = {kind.replace(" ", "-"): kind for kind in Kind}


def read_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev chaos", description=__doc__, allow_abbrev=False)
    add = parser.add_argument
    add_list = partial(add, nargs="+", action="extend", metavar="NAME")
    subjects = f"{_DEFAULT} (the default), or side by side any of {', '.join(_SAMPLES)}; samples means all those"
    add_list("--subject", choices=[_DEFAULT, "samples", *_SAMPLES], help=subjects)
    add_list("--fault", choices=_FAULTS, help="only these of %(choices)s (default: all that the subjects can have)")
    add("--seed", type=int, default=random.randrange(10**6), help="decides the faults and the records (default: any)")
    add("--minutes", type=float, default=2, help="how long faults go on; each kind comes at least once (default: 2)")
    add("--traffic", type=int, default=1, help="multiplies the rate of records (default: 1)")
    add("--protocol", choices=PROTOCOLS, default="cooperative", help="the group's protocol (default: cooperative)")
    add("--first-release", type=Path, help="what tests/chaos/first-release has built; half of the tenants run it")
    options = parse_options(parser, ports=40, distance=100)
    named = options.subject or [_DEFAULT]
    options.subject = [*dict.fromkeys(each for name in named for each in (_SAMPLES if name == "samples" else [name]))]
    if _DEFAULT in options.subject and len(options.subject) > 1:
        parser.error(f"{_DEFAULT} audits every commit in the cluster, so it runs alone")
    if not 0 <= options.minutes <= 24 * 60:
        parser.error(f"--minutes takes a number from 0 to 1440, not {options.minutes}")
    if not 1 <= options.traffic <= 100:
        parser.error(f"--traffic takes a number from 1 to 100, not {options.traffic}")
    return options


def make_subjects(options: argparse.Namespace, cluster: Cluster, directory: Path) -> list[Subject]:
    makers = _SAMPLES | {_DEFAULT: AtLeastOnce}
    brokers = cluster.bootstrap(), cluster.bootstrap(RELAY)
    settings = PROTOCOLS[options.protocol]
    first_release = options.first_release and options.first_release.resolve()
    return [
        makers[name](
            Venue(name, options.programs, directory / name, *brokers, port, settings, options.seed, first_release)
        )
        for port, name in enumerate(options.subject, options.port + 10 * NODES)
    ]


def choose_kinds(options: argparse.Namespace, subjects: list[Subject]) -> list[Kind]:
    possible = {kind for each in subjects for kind in each.kinds}
    if foreign := [name for name in options.fault or () if _FAULTS[name] not in possible]:
        raise HarnessError(
            f"{', '.join(foreign)} cannot happen to {', '.join(options.subject)}; see docs/internals/chaos.md"
        )
    return [kind for name, kind in _FAULTS.items() if kind in possible and name in (options.fault or _FAULTS)]


async def play(options: argparse.Namespace, directory: Path, cleanup: contextlib.AsyncExitStack) -> bool:
    cluster = Cluster(options.port, directory)
    subjects = make_subjects(options, cluster, directory)
    kinds = choose_kinds(options, subjects)
    say(f"seed {options.seed}, {options.protocol} protocol; starting Kafka, with logs in {directory}")
    stage = await Stage.open(cluster, cleanup)
    for each in subjects:
        each.burst = each.burst[0] * options.traffic, each.burst[1]
        await stage.admin.prepare(each.group, each.topics, each.topic_settings)
        await each.start(cleanup)
    await Run(stage, subjects, kinds, options.seed).play(options.minutes)
    symptoms = [*cluster.symptoms()] if any(each.history.stalls for each in subjects) else []
    verdicts = await asyncio.gather(*(each.judge() for each in subjects))
    for each, verdict in zip(subjects, verdicts, strict=True):
        print("", f"== {each.venue.name}", "", *report(each.history, verdict), "", sep="\n")
        found = [f"{check}: {breach}\n" for check, breaches in verdict.breaches.items() for breach in breaches]
        (each.venue.directory / "breaches.log").write_text("".join(found))
    print(*symptoms, sep="\n")
    return all(each.is_sound for each in verdicts)


def main() -> int:
    options = read_options()
    status = conduct("chaos", partial(play, options), options.keep)
    print(f"{('Every promise held', 'A promise was broken', 'There is no verdict')[status]}, with seed {options.seed}.")
    return status


if __name__ == "__main__":
    sys.exit(main())

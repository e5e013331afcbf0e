"""The running system, and what each fault does to it."""

import asyncio
import contextlib
import signal
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path
from typing import assert_never

from chaos.admin import DEAD_LETTERS, GROUP, INPUT, OFFSETS, OUTPUT, PARTITIONS, Admin
from chaos.children import HarnessError, until
from chaos.cluster import RELAY, RELAYED, Cluster
from chaos.member import Member
from chaos.plan import MEMBERS, MORTALS, SESSION_SECONDS, Fault, Kind
from chaos.relay import Relay

_SESSION = f"session.timeout.ms={SESSION_SECONDS * 1000}"
PROTOCOLS = {
    "cooperative": [_SESSION],
    "eager": [_SESSION, "partition.assignment.strategy=range"],
    "consumer": ["group.protocol=consumer", f"troupe.lease.ms={SESSION_SECONDS * 1000}"],
}
_SLOW_SECONDS = 0.7


class StallError(Exception):
    """The members did not get where they should have."""


@dataclass
class Stage:
    cluster: Cluster
    admin: Admin
    relay: Relay
    members: list[Member]
    dependency: Path

    async def inflict(self, fault: Fault) -> None:
        """Returns when the fault is lifted."""
        target = fault.target or 0
        match fault.kind:
            case Kind.KILL:
                await self.members[target].stop(signal.SIGKILL)
                await asyncio.sleep(fault.length)
                await self.members[target].start()
            case Kind.FREEZE:
                self.members[target].send(signal.SIGSTOP)
                await asyncio.sleep(fault.length)
                self.members[target].send(signal.SIGCONT)
            case Kind.ROLLING_RESTART:
                for number in MORTALS:
                    if number != MORTALS[0]:
                        await self.settle()
                    await self.members[number].stop(signal.SIGTERM)
                    await self.members[number].start()
            case Kind.CUT_LINK:
                with self.relay.links[target].requests.cut(), self.relay.links[target].answers.cut():
                    await asyncio.sleep(fault.length)
            case Kind.SLOW_LINK:
                link = self.relay.links[target]
                with link.requests.slowed(_SLOW_SECONDS), link.answers.slowed(_SLOW_SECONDS):
                    await asyncio.sleep(fault.length)
            case Kind.DEAF_LINK:
                with self.relay.links[target].answers.cut():
                    await asyncio.sleep(fault.length)
            case Kind.MUTE_LINK:
                with self.relay.links[target].requests.cut():
                    await asyncio.sleep(fault.length)
            case Kind.BROKER_RESTART:
                await self.cluster.restart(target, signal.SIGTERM)
            case Kind.BROKER_KILL:
                await self.cluster.restart(target, signal.SIGKILL)
            case Kind.LEADER_MOVE:
                await self.admin.move_leaders([*self.admin.read_topics, OUTPUT, DEAD_LETTERS])
            case Kind.COORDINATOR_MOVE:
                await self.admin.move_leaders([OFFSETS])
            case Kind.DEPENDENCY_OUTAGE:
                self.dependency.unlink()
                await asyncio.sleep(fault.length)
                self.dependency.touch()
            case _:
                assert_never(fault.kind)

    async def settle(self) -> None:
        """Waits until every member has its share of the partitions."""

        async def unsettled() -> str | None:
            shares = {each.name: each.partitions() for each in self.members}
            owned = sorted(number for share in shares.values() for number in share)
            settled = all(shares.values()) and owned == list(range(PARTITIONS * len(self.admin.read_topics)))
            return None if settled else f"the members share the partitions as {shares}"

        await until(unsettled, StallError)

    async def catch_up(self, ends: list[int]) -> None:
        """Waits until the group has committed these offsets."""
        await until(lambda: self.admin.uncommitted(ends), StallError)


@contextlib.asynccontextmanager
async def open_stage(
    program: Path, protocol: str, port: int, directory: Path, retry_topic: bool
) -> AsyncIterator[Stage]:
    """Starts the brokers, the relay and the members, and ends them all afterwards."""
    async with contextlib.AsyncExitStack() as cleanup:
        cluster, relay = Cluster(port, directory), Relay(MEMBERS)
        for node in cluster.nodes:
            try:
                server = await relay.listen(cluster.port(node, RELAY), cluster.port(node, RELAYED))
            except OSError as error:
                raise HarnessError(f"{error.strerror}; choose other ports with --port") from error
            cleanup.callback(server.close)
        cleanup.push_async_callback(cluster.close)
        await cluster.start()
        admin = Admin(cluster, retry_topic)
        await admin.prepare()

        dependency = directory / "dependency"
        dependency.touch()
        command: list[str | Path] = [program, "-b", cluster.bootstrap(RELAY), "-G", GROUP, "--topic", INPUT]
        command += ["--output-topic", OUTPUT, "--dependency", dependency, *(["--retry-topic"] if retry_topic else [])]
        # Fewer, larger requests leave the cores to the brokers.
        for setting in [*PROTOCOLS[protocol], "fetch.wait.max.ms=250", "linger.ms=100"]:
            command += ["-X", setting]
        members = [Member(number, command, directory) for number in range(MEMBERS)]
        for member in members:
            cleanup.push_async_callback(member.stop, signal.SIGKILL)
            await member.start()
        yield Stage(cluster, admin, relay, members, dependency)

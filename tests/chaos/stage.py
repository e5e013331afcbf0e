"""The cluster and the links that all subjects share, and what faults do to them."""

import asyncio
import contextlib
import signal
from dataclasses import dataclass
from typing import Self

from chaos.admin import Admin
from chaos.children import HarnessError
from chaos.cluster import RELAY, RELAYED, Cluster
from chaos.plan import MEMBERS, Fault, Kind
from chaos.relay import Relay

_SLOW_SECONDS = 0.7


@dataclass
class Stage:
    cluster: Cluster
    admin: Admin
    relay: Relay

    @classmethod
    async def open(cls, cluster: Cluster, cleanup: contextlib.AsyncExitStack) -> Self:
        """Starts the relay and the brokers."""
        relay = Relay(MEMBERS)
        for node in cluster.nodes:
            try:
                server = await relay.listen(cluster.port(node, RELAY), cluster.port(node, RELAYED))
            except OSError as error:
                raise HarnessError(f"{error.strerror}; choose other ports with --port") from error
            cleanup.callback(server.close)
        cleanup.push_async_callback(cluster.close)
        await cluster.start()
        return cls(cluster, Admin(cluster), relay)

    async def inflict(self, fault: Fault) -> None:
        """For the faults of the links and the cluster. Returns when it is lifted."""
        target = fault.target or 0
        match fault.kind:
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
            case Kind.BROKER_RESTART | Kind.BROKER_KILL:
                how = signal.SIGKILL if fault.kind == Kind.BROKER_KILL else signal.SIGTERM
                # A broker that comes back as the same leader can tear a transaction: see docs/guide/transactions.md.
                await self.cluster.restart(target, how, lambda: self.admin.led_by(target))
            case Kind.LEADER_MOVE:
                await self.admin.move_leaders(internal=False)
            case Kind.COORDINATOR_MOVE:
                await self.admin.move_leaders(internal=True)
            case _:
                raise ValueError(f"a {fault} is for a subject to inflict")

"""Apache Kafka, whose brokers are children of the harness."""

import asyncio
import json
import os
import re
import shutil
import signal
from asyncio.subprocess import Process
from collections import Counter
from collections.abc import Awaitable, Callable, Iterator
from pathlib import Path

from chaos.children import PATIENCE_SECONDS, HarnessError, end, output_of, spawn, until
from chaos.plan import NODES

KAFKA = Path(__file__).resolve().parents[1] / "kafka" / "kafka"
DIRECT, RELAYED, RELAY = 0, 4, 5
"""A node's ports, as distances from its first: for the harness, for the relay to reach, and for it to listen on."""
_COMPLAINT = re.compile(r" (?:WARN|ERROR) \S+ - (.{,160})")


class Cluster:
    def __init__(self, first_port: int, directory: Path, nodes: int = NODES) -> None:
        self.nodes = range(1, nodes + 1)
        self._first_port = first_port
        self._directory = directory
        self._data = directory / "kafka"
        self._environment = {**os.environ, "TEST_KAFKA_PORT": str(first_port), "TEST_KAFKA_DIR": str(self._data)}
        self._brokers: dict[int, Process] = {}

    def port(self, node: int, listener: int) -> int:
        return self._first_port + 10 * (node - 1) + listener

    def bootstrap(self, listener: int = DIRECT) -> str:
        return ",".join(f"127.0.0.1:{self.port(node, listener)}" for node in self.nodes)

    async def start(self) -> None:
        await self._script("format", "--nodes", str(len(self.nodes)))
        await asyncio.gather(*map(self._serve, self.nodes))

    async def restart(self, node: int, how: signal.Signals, obstacle: Callable[[], Awaitable[str | None]]) -> None:
        """Starts the node again once `obstacle` names none, and returns once it serves."""
        self._brokers[node].send_signal(how)
        await asyncio.wait_for(self._brokers[node].wait(), PATIENCE_SECONDS)
        await until(obstacle)
        await self._serve(node)

    async def reorder_replicas(self, orders: dict[tuple[str, int], list[int]]) -> None:
        """Makes the first of each partition's replicas its preferred leader. librdkafka has no call for this."""
        moves = [{"topic": topic, "partition": number, "replicas": order} for (topic, number), order in orders.items()]
        file = self._data / "moves.json"
        file.write_text(json.dumps({"version": 1, "partitions": moves}))
        tool = "org.apache.kafka.tools.reassign.ReassignPartitionsCommand"
        await self._script(
            "run", tool, "--bootstrap-server", self.bootstrap(), "--execute", "--reassignment-json-file", file
        )

    def symptoms(self) -> Iterator[str]:
        """What may show that a stall was the fault of the cluster or the machine."""
        for node, broker in self._brokers.items():
            lines = (self._directory / f"broker-{node}.log").read_text(errors="replace").splitlines()
            complaints = Counter(re.sub(r"\d+", "N", found[1]) for line in lines if (found := _COMPLAINT.search(line)))
            yield f"broker {node} {'runs' if broker.returncode is None else 'has ended'}, and logged most often:"
            yield from (f"  {count} times: {text}" for text, count in complaints.most_common(3))
        for resource in sorted(Path("/proc/pressure").glob("*")):
            yield f"waits for {resource.name}: {resource.read_text().splitlines()[0]}"

    async def close(self) -> None:
        await asyncio.gather(*map(end, self._brokers.values()))
        shutil.rmtree(self._data, ignore_errors=True)

    async def _serve(self, node: int) -> None:
        log = self._directory / f"broker-{node}.log"
        log.touch()
        earlier = log.stat().st_size
        broker = self._brokers[node] = await spawn([KAFKA, "serve", str(node)], log, self._environment)

        async def obstacle() -> str | None:
            if broker.returncode is not None:
                raise HarnessError(f"broker {node} did not start; if its ports are taken, set --port. See {log}")
            with log.open("rb") as text:
                text.seek(earlier)
                return None if b"Kafka Server started" in text.read() else f"broker {node} has not started"

        await until(obstacle)

    async def _script(self, *arguments: str | Path) -> None:
        await output_of([KAFKA, *arguments], self._directory / "tools.log", self._environment)

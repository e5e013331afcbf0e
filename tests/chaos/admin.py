"""Asks the cluster about its state, and changes it. Asking never fails: an error is one more reason to wait."""

import asyncio
import contextlib
from collections.abc import Sequence
from typing import Any

from confluent_kafka import Consumer, ElectionType, KafkaException
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, ResourceType
from confluent_kafka.cimpl import NewTopic, TopicPartition

from chaos.children import until
from chaos.cluster import Cluster
from chaos.plan import NODES, SESSION_SECONDS

GROUP = "chaos"
INPUT, OUTPUT, DEAD_LETTERS, OFFSETS = "in", "out", "in-dlt", "__consumer_offsets"
RETRIES = "in-retry-1-for-chaos"
PARTITIONS = 6
_TIMEOUT_SECONDS = 3


def client_settings(cluster: Cluster) -> dict[str, Any]:
    """For the harness's own clients, which should be back before the members are."""
    return {"bootstrap.servers": cluster.bootstrap(), "log_level": 0, "reconnect.backoff.max.ms": 500}


class Admin:
    def __init__(self, cluster: Cluster, retry_topic: bool) -> None:
        self.read_topics = [INPUT, RETRIES] if retry_topic else [INPUT]
        self._cluster = cluster
        self._client = AdminClient(client_settings(cluster))
        # It never joins. The admin client's own calls about groups can abort when the coordinator dies.
        self._onlooker = Consumer({**client_settings(cluster), "group.id": GROUP, "enable.auto.commit": False})

    async def prepare(self) -> None:
        """Creates the topics, and sets the session for the group protocol in which members cannot."""

        async def missing_brokers() -> str | None:
            with contextlib.suppress(KafkaException):
                if len((await asyncio.to_thread(self._client.list_topics, timeout=_TIMEOUT_SECONDS)).brokers) == NODES:
                    return None
            return "not all brokers have joined"

        await until(missing_brokers)
        config = {"min.insync.replicas": "2", "message.timestamp.type": "LogAppendTime"}
        sizes = {**dict.fromkeys(self.read_topics, PARTITIONS), OUTPUT: NODES, DEAD_LETTERS: 1}
        topics = [NewTopic(name, size, NODES, config=config) for name, size in sizes.items()]
        await asyncio.gather(*map(asyncio.wrap_future, self._client.create_topics(topics).values()))
        timing = {"session.timeout": SESSION_SECONDS * 1000, "heartbeat.interval": SESSION_SECONDS * 1000 // 3}
        entries = [
            ConfigEntry(f"consumer.{name}.ms", str(value), incremental_operation=AlterConfigOpType.SET)
            for name, value in timing.items()
        ]
        group = ConfigResource(ResourceType.GROUP, GROUP, incremental_configs=entries)
        await asyncio.wrap_future(self._client.incremental_alter_configs([group])[group])

    async def uncommitted(self, ends: Sequence[int], topic: str = INPUT) -> str | None:
        """Names the partitions that the group has not committed up to these offsets."""
        wanted = [TopicPartition(topic, number) for number in range(PARTITIONS)]
        try:
            commits = await asyncio.to_thread(self._onlooker.committed, wanted, _TIMEOUT_SECONDS)
        except KafkaException as error:
            return f"the commits cannot be read: {error}"
        behind = [each for each in commits if each.offset < ends[each.partition]]
        return ", ".join(f"partition {each.partition} is at {each.offset} of {ends[each.partition]}" for each in behind)

    async def copies_waiting(self) -> str | None:
        if RETRIES not in self.read_topics:
            return None
        ask = self._onlooker.get_watermark_offsets
        try:
            spans = [
                await asyncio.to_thread(ask, TopicPartition(RETRIES, each), _TIMEOUT_SECONDS)
                for each in range(PARTITIONS)
            ]
        except KafkaException as error:
            return f"the ends of {RETRIES} cannot be read: {error}"
        return await self.uncommitted([end for _start, end in spans], RETRIES)

    async def out_of_sync(self) -> str | None:
        partitions = await self._partitions([*self.read_topics, OUTPUT, DEAD_LETTERS, OFFSETS])
        return None if all(len(each.isrs) == NODES for each in partitions.values()) else "replicas are out of sync"

    async def move_leaders(self, topics: Sequence[str]) -> None:
        """Returns once each partition of these topics has another leader."""
        orders = {
            name: [(each.leader + step) % NODES + 1 for step in range(NODES)]
            for name, each in (await self._partitions(topics)).items()
        }
        await self._cluster.reorder_replicas(orders)

        async def unmoved() -> str | None:
            left = [name for name, each in (await self._partitions(topics)).items() if each.leader != orders[name][0]]
            if not left:
                return None
            with contextlib.suppress(KafkaException):
                wanted = [TopicPartition(*name) for name in left]
                await asyncio.wrap_future(self._client.elect_leaders(ElectionType.PREFERRED, wanted))
            return f"{left} have not changed leader"

        await until(unmoved)

    async def _partitions(self, topics: Sequence[str]) -> dict[tuple[str, int], Any]:
        found: dict[tuple[str, int], Any] = {}

        async def unknown() -> str | None:
            try:
                known = (await asyncio.to_thread(self._client.list_topics, timeout=_TIMEOUT_SECONDS)).topics
                found.update({(name, each.id): each for name in topics for each in known[name].partitions.values()})
            except (KafkaException, KeyError) as error:
                return f"the topics cannot be described: {error}"
            return None

        await until(unknown)
        return found

"""Asks the cluster about its state, and changes it. Asking never fails: an error is one more reason to wait."""

import asyncio
import contextlib
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from confluent_kafka import Consumer, ElectionType, KafkaException
from confluent_kafka.admin import AdminClient, AlterConfigOpType, ConfigEntry, ConfigResource, OffsetSpec, ResourceType
from confluent_kafka.cimpl import NewTopic, TopicPartition

from chaos.children import until
from chaos.cluster import Cluster
from chaos.plan import NODES, SESSION_SECONDS

PARTITIONS = 6
"""Of each topic that members read."""
OFFSETS = "__consumer_offsets"
_TIMEOUT_SECONDS = 3


def client_settings(brokers: str) -> dict[str, Any]:
    """For the harness's own clients, which should be back before the members are."""
    return {"bootstrap.servers": brokers, "log_level": 0, "reconnect.backoff.max.ms": 500}


class Onlooker:
    """Watches a group, which it never joins. The admin client's own calls can abort when the coordinator dies."""

    def __init__(self, brokers: str, group: str) -> None:
        self._client = Consumer({**client_settings(brokers), "group.id": group, "enable.auto.commit": False})

    async def uncommitted(self, topic: str, ends: Sequence[int]) -> str | None:
        """Names the partitions that the group has not committed up to these offsets."""
        wanted = [TopicPartition(topic, number) for number in range(len(ends))]
        try:
            commits = await asyncio.to_thread(self._client.committed, wanted, _TIMEOUT_SECONDS)
        except KafkaException as error:
            return f"the commits of {topic} cannot be read: {error}"
        behind = [each for each in commits if max(each.offset, 0) < ends[each.partition]]
        return ", ".join(f"{topic}[{each.partition}] is at {each.offset} of {ends[each.partition]}" for each in behind)

    async def has_pending_offsets(self, partitions: Iterable[tuple[str, int]]) -> bool:
        """Whether an open transaction holds the offset of any of these."""
        wanted = [TopicPartition(*each) for each in partitions]
        try:
            return bool(wanted) and any(
                each.error for each in await asyncio.to_thread(self._client.committed, wanted, 0.5)
            )
        except KafkaException:
            return True

    async def lag(self, topic: str, partitions: int = PARTITIONS) -> str | None:
        """Names the partitions that the group has not committed to their end."""
        ask = self._client.get_watermark_offsets
        try:
            spans = [
                await asyncio.to_thread(ask, TopicPartition(topic, each), _TIMEOUT_SECONDS)
                for each in range(partitions)
            ]
        except KafkaException as error:
            return f"the ends of {topic} cannot be read: {error}"
        return await self.uncommitted(topic, [end for _start, end in spans])


class Admin:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._client = AdminClient(client_settings(cluster.bootstrap()))

    async def prepare(self, group: str, sizes: Mapping[str, int], settings: Mapping[str, dict[str, str]]) -> None:
        """Creates topics with their `settings`, and sets the group's session where members cannot."""
        nodes = len(self._cluster.nodes)

        async def missing_brokers() -> str | None:
            with contextlib.suppress(KafkaException):
                if len((await asyncio.to_thread(self._client.list_topics, timeout=_TIMEOUT_SECONDS)).brokers) == nodes:
                    return None
            return "not all brokers have joined"

        await until(missing_brokers)
        config = {"min.insync.replicas": str(nodes // 2 + 1), "message.timestamp.type": "LogAppendTime"}
        topics = [NewTopic(name, size, nodes, config=config | settings.get(name, {})) for name, size in sizes.items()]
        await asyncio.gather(*map(asyncio.wrap_future, self._client.create_topics(topics).values()))
        for name, size in sizes.items():
            await until(partial(self._unready, name, size))
        timing = {"session.timeout": SESSION_SECONDS * 1000, "heartbeat.interval": SESSION_SECONDS * 1000 // 3}
        entries = [
            ConfigEntry(f"consumer.{name}.ms", str(value), incremental_operation=AlterConfigOpType.SET)
            for name, value in timing.items()
        ]
        resource = ConfigResource(ResourceType.GROUP, group, incremental_configs=entries)
        await asyncio.wrap_future(self._client.incremental_alter_configs([resource])[resource])

    async def out_of_sync(self) -> str | None:
        partitions = await self._partitions()
        return None if all(len(each.isrs) == NODES for each in partitions.values()) else "replicas are out of sync"

    async def led_by(self, node: int) -> str | None:
        partitions = await self._partitions()
        return f"broker {node} is still a leader" if any(each.leader == node for each in partitions.values()) else None

    async def move_leaders(self, internal: bool) -> None:
        """Returns once each partition of Kafka's own topics, or of all the others, has another leader."""
        orders = {
            name: [(each.leader + step) % NODES + 1 for step in range(NODES)]
            for name, each in (await self._partitions()).items()
            if name[0].startswith("__") == internal
        }
        await self._cluster.reorder_replicas(orders)

        async def unmoved() -> str | None:
            now = await self._partitions()
            left = [name for name, order in orders.items() if name not in now or now[name].leader != order[0]]
            if not left:
                return None
            with contextlib.suppress(KafkaException):
                wanted = [TopicPartition(*name) for name in left]
                await asyncio.wrap_future(self._client.elect_leaders(ElectionType.PREFERRED, wanted))
            return f"{left} have not changed leader"

        await until(unmoved)

    async def _unready(self, topic: str, size: int) -> str | None:
        """A leader that refuses a producer's first batch and takes its second makes librdkafka lose the first."""
        await self._partitions()  # The client would remember that a broker did not know the topic yet.
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        wanted = {TopicPartition(topic, number): latest for number in range(size)}
        try:
            await asyncio.gather(*map(asyncio.wrap_future, self._client.list_offsets(wanted).values()))
        except KafkaException as error:
            return f"{topic} is not served yet: {error}"
        return None

    async def _partitions(self) -> dict[tuple[str, int], Any]:
        found: dict[tuple[str, int], Any] = {}

        async def unknown() -> str | None:
            try:
                known = (await asyncio.to_thread(self._client.list_topics, timeout=_TIMEOUT_SECONDS)).topics
                found.update({(name, each.id): each for name in known for each in known[name].partitions.values()})
            except KafkaException as error:
                return f"the topics cannot be described: {error}"
            return None

        await until(unknown)
        return found

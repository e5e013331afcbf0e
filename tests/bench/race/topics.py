"""Makes, fills and deletes the topics of a run."""

import asyncio
import contextlib
import itertools
import os
import secrets
import time
from collections.abc import AsyncIterator, Collection, Iterator
from pathlib import Path

from confluent_kafka import Consumer, KafkaException
from confluent_kafka.admin import AdminClient, OffsetSpec
from confluent_kafka.cimpl import NewTopic, TopicPartition

from bench.race.workloads import Shape
from chaos.admin import client_settings
from chaos.children import PATIENCE_SECONDS, HarnessError, output_of, until


class Topics:
    def __init__(self, brokers: str, filler: Path, log: Path) -> None:
        self.brokers = brokers
        self._filler = filler
        self._log = log
        self._client = AdminClient(client_settings(brokers))
        self._prefix = f"race-{secrets.token_hex(4)}"
        self._numbers = itertools.count()
        self._partitions: dict[str, int] = {}
        self._filled: dict[Shape, str] = {}

    def fresh_name(self) -> str:
        """For a topic or a group."""
        return f"{self._prefix}-{next(self._numbers)}"

    async def ends(self, topic: str) -> list[int]:
        """The offset after each partition's last record. Waits until all have leaders."""
        latest = OffsetSpec.latest()  # type: ignore[no-untyped-call]
        wanted = {TopicPartition(topic, each): latest for each in range(self._partitions[topic])}
        found: list[int] = []

        async def leaderless() -> str | None:
            try:
                # Asked for offsets too soon, the client would remember for minutes that there is no such topic.
                if topic not in (await asyncio.to_thread(self._client.list_topics, timeout=10)).topics:
                    return f"{topic} is not listed"
                answers = self._client.list_offsets(wanted, request_timeout=10).values()
                found[:] = await asyncio.to_thread(lambda: [each.result().offset for each in answers])
            except KafkaException as error:
                return f"the ends of {topic} cannot be read: {error}"
            return None if min(found) >= 0 else f"{topic} has a partition with no leader"

        await until(leaderless)
        return found

    def committed(self, topic: str) -> Iterator[tuple[bytes, bytes]]:
        """The keys and values. Offsets also count the markers of transactions, and the records of aborted ones."""
        own = {"group.id": self.fresh_name(), "enable.partition.eof": True, "fetch.queue.backoff.ms": 1}
        unread = set(range(self._partitions[topic]))
        with contextlib.closing(Consumer(client_settings(self.brokers) | own)) as client:
            client.assign([TopicPartition(topic, each, 0) for each in unread])
            deadline = time.monotonic() + PATIENCE_SECONDS
            while unread and time.monotonic() < deadline:
                for each in client.consume(10_000, 0.1):
                    if each.error():
                        unread.difference_update([each.partition()])
                    else:
                        yield each.key() or b"", each.value() or b""

    async def filled(self, shape: Shape) -> str:
        """A topic of this shape, which stays until `keep_only` leaves it out."""
        if shape not in self._filled:
            topic = await self._create(shape.partitions + shape.empty_partitions)
            options = [f"--brokers={self.brokers}", f"--topic={topic}", f"--records={shape.records}"]
            options += [f"--partitions={shape.partitions}", f"--bytes={shape.value_bytes}", f"--keys={shape.keys}"]
            await output_of([self._filler, *options, *(["--zipf"] if shape.zipf else [])], self._log)
            await asyncio.to_thread(os.sync)  # Or the kernel would write it out during someone's round.
            self._filled[shape] = topic
        return self._filled[shape]

    @contextlib.asynccontextmanager
    async def empty(self, partitions: int) -> AsyncIterator[str]:
        topic = await self._create(partitions)
        yield topic
        await self._delete(topic)

    async def keep_only(self, shapes: Collection[Shape]) -> None:
        for shape in [each for each in self._filled if each not in shapes]:
            await self._delete(self._filled.pop(shape))

    async def delete_all(self) -> None:
        """Also the changelogs that contenders have made, whose names begin with a group's or a topic's."""
        try:
            listed = await asyncio.to_thread(self._client.list_topics, timeout=PATIENCE_SECONDS)
        except KafkaException as error:
            raise HarnessError(f"cannot list the topics at {self.brokers}: {error}") from error
        for topic in listed.topics:
            if topic.startswith(self._prefix):
                await self._delete(topic)

    async def _create(self, partitions: int) -> str:
        topic = self.fresh_name()
        self._partitions[topic] = partitions
        try:
            answers = self._client.create_topics([NewTopic(topic, partitions)], operation_timeout=PATIENCE_SECONDS)
            await asyncio.to_thread(answers[topic].result)
        except KafkaException as error:
            del self._partitions[topic]
            raise HarnessError(f"cannot create {topic} at {self.brokers}: {error}") from error
        await self.ends(topic)
        return topic

    async def _delete(self, topic: str) -> None:
        self._partitions.pop(topic, None)
        try:
            await asyncio.to_thread(self._client.delete_topics([topic])[topic].result)
        except KafkaException as error:
            raise HarnessError(f"cannot delete {topic} at {self.brokers}: {error}") from error

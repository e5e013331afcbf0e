"""Writes an input topic during a run, and reads topics back afterwards."""

import asyncio
import time
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition
from confluent_kafka import Message as Delivery

from chaos.admin import PARTITIONS, client_settings
from chaos.children import PATIENCE_SECONDS, HarnessError, output_of, until
from chaos.cluster import KAFKA
from chaos.evidence import Place, Stored


class Message(NamedTuple):
    partition: int
    key: str
    value: str
    message_id: str | None = None
    on_written: Callable[[], None] | None = None


class Feeder:
    def __init__(self, brokers: str, topic: str) -> None:
        self.ends = [0] * PARTITIONS
        """Where each partition will end once all that was sent is written."""
        self._topic = topic
        lossless = {"enable.idempotence": True, "message.timeout.ms": 0}
        self._producer = Producer({**client_settings(brokers), **lossless})

    def _check(self, sent: Message, error: KafkaError | None, report: Delivery) -> None:
        """A record with no offset may be lost, and the members must not be blamed for that."""
        if error or report.offset() is None:
            raise HarnessError(f"a record for {self._topic} may not have been written: {error or 'it has no offset'}")
        if sent.on_written:
            sent.on_written()

    def send(self, messages: Iterable[Message]) -> None:
        for each in messages:
            headers = {"message-id": each.message_id} if each.message_id else {}
            check = partial(self._check, each)
            self._producer.produce(
                self._topic, each.value, each.key, each.partition, headers={**headers}, on_delivery=check
            )
            self.ends[each.partition] += 1
        self._producer.poll(0)

    async def flush(self) -> None:
        """Waits until all that was sent is written."""

        async def unwritten() -> str | None:
            return f"records for {self._topic} are not written" if self._producer.flush(0) else None

        await until(unwritten)

    async def feed(self, messages: Iterator[Message], burst: int, seconds: float) -> None:
        """Sends so many every so often, without end, but only one burst a second to brokers that do not keep up.

        librdkafka spins while records queue behind unanswered ones, which would starve slow brokers further.
        """
        while True:
            self.send(islice(messages, burst))
            await asyncio.sleep(seconds)
            patience = time.monotonic() + 1
            while self._producer.flush(0) and time.monotonic() < patience:
                await asyncio.sleep(0.02)


def read_all(brokers: str, topic: str) -> list[Stored]:
    """With the records of aborted and open transactions. It blocks."""
    settings = {"group.id": "unused", "enable.auto.commit": False, "enable.partition.eof": True}
    settings |= {"isolation.level": "read_uncommitted", "fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 10}
    reader = Consumer({**client_settings(brokers), **settings})
    found: list[Stored] = []
    try:
        unfinished = set(reader.list_topics(topic, timeout=PATIENCE_SECONDS).topics[topic].partitions)
        reader.assign([TopicPartition(topic, number, OFFSET_BEGINNING) for number in unfinished])
        deadline = time.monotonic() + PATIENCE_SECONDS
        while unfinished:
            if time.monotonic() > deadline:
                raise HarnessError(f"cannot read partitions {unfinished} of {topic} to their end")
            for each in reader.consume(1000, 0.1):
                place = Place(each.partition() or 0, each.offset() or 0)
                if not (error := each.error()):
                    headers = {
                        name: value for name, value in dict(each.headers() or ()).items() if isinstance(value, bytes)
                    }
                    written = each.timestamp()[1] / 1000
                    found.append(Stored(place, each.key() or b"", each.value() or b"", headers, written))
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(place.partition)
    finally:
        reader.close()
    return found


async def read_committed(brokers: str, topics: list[str], log: Path) -> dict[str, list[Stored]]:
    """What Kafka's own Java consumer sees, once every transaction has ended."""
    found: dict[str, list[Stored]] = {topic: [] for topic in topics}
    lines = await output_of([KAFKA, "run", KAFKA.with_name("ReadCommitted.java"), brokers, *topics], log)
    for line in lines.splitlines():
        topic, partition, offset, timestamp, *fields = line.split("\t")
        key, value, *rest = map(b64decode, fields)
        headers = dict(zip(map(bytes.decode, rest[::2]), rest[1::2], strict=True))
        found[topic].append(Stored(Place(int(partition), int(offset)), key, value, headers, int(timestamp) / 1000))
    return found

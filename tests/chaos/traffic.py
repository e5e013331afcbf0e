"""Writes the input topic during a run, and reads every topic back afterwards."""

import asyncio
import random
import time
from collections.abc import Iterator
from typing import NamedTuple

from confluent_kafka import OFFSET_BEGINNING, Consumer, KafkaError, Producer, TopicPartition

from chaos.admin import DEAD_LETTERS, INPUT, OFFSETS, OUTPUT, PARTITIONS, RETRIES, client_settings
from chaos.children import PATIENCE_SECONDS, HarnessError
from chaos.cluster import Cluster
from chaos.commits import decode_commit
from chaos.evidence import BAD_KINDS, Copy, DeadLetter, Evidence, Output, Place, Record

_BURST, _BURST_SECONDS = 50, 0.25
_KEYS = 120
_KINDS = {"good": 975, "late": 10, "throw-once": 10, "throw": 2, "reject": 3}
_MILLISECONDS = {0: 700, 20: 200, 150: 95, 1200: 5}
"""With their weights. Slow records make others finish out of order, and keep calls running when a fault strikes."""


class Feeder:
    def __init__(self, cluster: Cluster, seed: int) -> None:
        self.ends = [0] * PARTITIONS
        """Where each partition will end once all that was sent is written."""
        self._dice = random.Random(f"traffic {seed}")
        self._producer = Producer({**client_settings(cluster), "enable.idempotence": True, "message.timeout.ms": 0})

    async def feed(self) -> None:
        while True:
            for _ in range(_BURST):
                key = self._dice.randrange(_KEYS)
                (kind,) = self._dice.choices(list(_KINDS), list(_KINDS.values()))
                (work,) = self._dice.choices(list(_MILLISECONDS), list(_MILLISECONDS.values()))
                self._producer.produce(INPUT, f"{kind} {work} ".ljust(200, "."), f"k{key}", key % PARTITIONS)
                self.ends[key % PARTITIONS] += 1
            self._producer.poll(0)
            await asyncio.sleep(_BURST_SECONDS)


class _Stored(NamedTuple):
    place: Place
    key: bytes
    value: bytes
    headers: dict[str, bytes]
    written: float


def _read(cluster: Cluster, topic: str) -> Iterator[_Stored]:
    settings = {"group.id": "unused", "enable.auto.commit": False, "enable.partition.eof": True}
    reader = Consumer({**client_settings(cluster), **settings, "fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 10})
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
                    yield _Stored(place, each.key() or b"", each.value() or b"", headers, each.timestamp()[1] / 1000)
                elif error.code() == KafkaError._PARTITION_EOF:
                    unfinished.discard(place.partition)
    finally:
        reader.close()


def _origin(stored: _Stored, prefix: str) -> Place:
    return Place(*(int.from_bytes(stored.headers[f"{prefix}original-{name}"]) for name in ("partition", "offset")))


def read_back(cluster: Cluster, topics: list[str], evidence: Evidence) -> None:
    """Adds what Kafka holds to the evidence."""
    for each in _read(cluster, INPUT):
        kind = each.value.decode().split()[0]
        evidence.records[each.place] = Record(each.key.decode(), bad=kind in BAD_KINDS, late=kind == "late")
    evidence.outputs = [Output(each.value.decode(), each.written) for each in _read(cluster, OUTPUT)]
    evidence.dead_letters = [
        DeadLetter(_origin(each, "kafka_dlt-"), each.written) for each in _read(cluster, DEAD_LETTERS)
    ]
    for each in _read(cluster, RETRIES) if RETRIES in topics else ():
        place = Place(each.place.partition + PARTITIONS, each.place.offset)
        due = int.from_bytes(each.headers["retry_topic-backoff-timestamp"]) / 1000
        evidence.copies.append(Copy(place, _origin(each, "kafka_"), each.written, due))
    commits = (decode_commit(each.key, each.value, each.written) for each in _read(cluster, OFFSETS))
    evidence.commits = [each for each in commits if each]

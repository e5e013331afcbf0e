"""What is run, by whom, and what Troupe should reach."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from bench.race.verdict import TROUPE, Target

LIMIT = "limit"
CACHED_LIMIT = "limit-cached"
"""The limit with the cache of memory blocks that Troupe gives its own librdkafka. No target counts it."""
KEY_ORDERED = ("parallel-consumer", "decaton")
SPRING, STREAMS = "spring-kafka", "kafka-streams"
PEERS = (*KEY_ORDERED, SPRING, "franz-go", STREAMS)
CONTENDERS = (TROUPE, LIMIT, CACHED_LIMIT, *PEERS)

_BUDGET_MIB = 128
"""The default of troupe.budget.bytes."""
_CONSTANT_MIB = 64
"""What the process may take beyond that."""
_TENTH = "troupe at a tenth"
_NO_SINK = "troupe with no sink"
_NO_TRANSACTIONS = "troupe without"
_ALONE = "troupe with it alone"


@dataclass(frozen=True)
class Shape:
    """A topic's contents."""

    records: int
    partitions: int = 12
    value_bytes: int = 100
    keys: int = 100_000
    zipf: bool = False
    empty_partitions: int = 0
    """Besides `partitions`."""


@dataclass(frozen=True)
class Job:
    """The options of the protocol that say what to do with the records."""

    concurrency: int = 2
    work: str = "none"
    micros: int = 0
    emit: bool = False
    transactions: bool = False
    sink: int = 0
    scene: str = "backlog"
    rate: int = 0
    """If there is one, the topic starts empty, and the contender writes so many records a second."""


@dataclass(frozen=True)
class Entry:
    """One row of a workload's table."""

    name: str
    contender: str
    shape: Shape
    job: Job


@dataclass(frozen=True)
class Workload:
    name: str
    title: str
    entries: tuple[Entry, ...]
    targets: tuple[Target, ...]
    columns: tuple[str, ...] = ("rate", "cpu_us", "rss_mib", "scheduler_us")
    """The figures that mean something here, of those that a contender has."""

    def cut(self, contenders: Collection[str], size: float) -> "Workload":
        """With only these contenders, and `size` times the records."""
        entries = (
            replace(each, shape=replace(each.shape, records=max(round(each.shape.records * size), 20)))
            for each in self.entries
            if each.contender in contenders
        )
        return replace(self, entries=tuple(entries))


def _field(shape: Shape, job: Job, rivals: tuple[str, ...], slow_records: int = 0) -> tuple[Entry, ...]:
    """Troupe and its rivals. The key-ordered peers may get a smaller topic."""
    small = replace(shape, records=slow_records or shape.records)
    return tuple(Entry(name, name, small if name in KEY_ORDERED else shape, job) for name in (TROUPE, *rivals))


def _share(bound: float) -> Target:
    return Target("rate over the limit's", "rate", "at least", bound, (LIMIT,))


_ALL = (LIMIT, *KEY_ORDERED, SPRING, "franz-go")
_BEYOND_PARTITIONS = (LIMIT, *KEY_ORDERED)
"""The plain clients have at most one thread for each partition."""
_RSS = Target("peak RSS in MiB, in the worst round", "rss_mib", "at most", _BUDGET_MIB + _CONSTANT_MIB, by="worst")
_WIDE = Shape(1_500_000, partitions=1000)
_SUNK = Shape(4_000_000, keys=100)
_COPIED = Shape(1_500_000)
_COUNT = Job(work="count", emit=True)
_BEYOND_STREAMS = Target("rate over Kafka Streams'", "rate", "at least", 1.5, (STREAMS,))
_BLOCKING_ENTITIES = Job(256, "entity", 10_000)
_BUSY = Shape(8_000_000, partitions=1)


def _jitter(name: str, keys: str, shape: Shape) -> Workload:
    entries = _field(replace(shape, partitions=1), Job(16, "jitter", 5000), _BEYOND_PARTITIONS)
    return Workload(name, f"0-5 ms blocking, one partition, concurrency 16, {keys}", entries, (_share(0.9),))


def _tenfold(name: str, title: str, tenth: Shape, whole: Shape) -> Workload:
    entries = Entry(TROUPE, TROUPE, whole, Job()), Entry(_TENTH, TROUPE, tenth, Job())
    cpu = Target("CPU per record over that at a tenth", "cpu_us", "at most", 1.5, (_TENTH,))
    return Workload(name, f"No-op, {title}", entries, (cpu, _RSS))


WORKLOADS = (
    Workload(
        "noop",
        "No-op, 100-byte records",
        _field(Shape(5_000_000), Job(), (*_ALL, CACHED_LIMIT), 200_000),
        (
            _share(1),
            Target("CPU per record over the limit's", "cpu_us", "at most", 1.3, (LIMIT,)),
            Target("rate over the faster key-ordered peer's", "rate", "at least", 5, KEY_ORDERED),
            Target("peak RSS over that peer's", "rss_mib", "at most", 0.25, KEY_ORDERED),
            _RSS,
        ),
    ),
    Workload(
        "noop-1k",
        "No-op, 1 KB records",
        _field(Shape(2_000_000, value_bytes=1000), Job(), _ALL, 150_000),
        (_share(0.85),),
    ),
    Workload(
        "noop-100k", "No-op, 100 KB records", _field(Shape(15_000, value_bytes=100_000), Job(), _ALL), (_share(0.9),)
    ),
    Workload("spin", "20 µs of computing", _field(Shape(100_000), Job(2, "spin", 20), _ALL), (_share(0.92),)),
    Workload(
        "sleep",
        "10 ms blocking, one partition, concurrency 256, 10,000 keys",
        _field(Shape(50_000, partitions=1, keys=10_000), Job(256, "sleep", 10_000), _BEYOND_PARTITIONS),
        (_share(0.95), Target("rate over the fastest peer's", "rate", "at least", 1, KEY_ORDERED)),
    ),
    _jitter("keys-1", "1 key", Shape(300, keys=1)),
    _jitter("keys-20", "20 keys", Shape(7_000, keys=20)),
    _jitter("keys-1000", "1,000 keys", Shape(7_000, keys=1000)),
    _jitter("keys-zipf", "1,000 Zipf keys", Shape(3_500, keys=1000, zipf=True)),
    Workload(
        "async",
        "Async, 10 ms, 2,048 in flight",
        _field(Shape(500_000), Job(2048, "async", 10_000), _BEYOND_PARTITIONS, 100_000),
        (_share(0.92), _RSS),
    ),
    Workload(
        "produce",
        "Consume, transform, produce",
        _field(Shape(2_500_000), Job(emit=True), (*_ALL, CACHED_LIMIT), 100_000),
        (_share(0.8), Target("rate over Spring Kafka's", "rate", "at least", 0.9, (SPRING,)), _RSS),
    ),
    Workload(
        "transactions",
        "The same with transactions",
        (
            Entry(TROUPE, TROUPE, _COPIED, Job(emit=True, transactions=True)),
            Entry(_NO_TRANSACTIONS, TROUPE, _COPIED, Job(emit=True)),
        ),
        (Target("rate over that without", "rate", "at least", 0.9, (_NO_TRANSACTIONS,)), _RSS),
    ),
    Workload(
        "counter",
        "A count for each key in RocksDB, with transactions and an output for each record",
        _field(Shape(1_200_000), _COUNT, (STREAMS,)),
        (_BEYOND_STREAMS,),
    ),
    Workload(
        "counter-cold",
        "The same with 1,000,000 keys, which overflow the caches",
        _field(Shape(1_200_000, keys=1_000_000), _COUNT, (STREAMS,)),
        (_BEYOND_STREAMS,),
    ),
    Workload(
        "entities",
        "Entities that do nothing, on 6 partitions",
        _field(Shape(1_200_000, partitions=6), Job(work="entity"), (STREAMS,)),
        (replace(_BEYOND_STREAMS, bound=1),),
    ),
    Workload(
        "entities-sleep",
        "Entities that block for 10 ms, on 6 partitions, with concurrency 256",
        (
            Entry(TROUPE, TROUPE, Shape(60_000, partitions=6), _BLOCKING_ENTITIES),
            Entry(STREAMS, STREAMS, Shape(2_000, partitions=6), _BLOCKING_ENTITIES),
        ),
        (replace(_BEYOND_STREAMS, bound=10),),
    ),
    Workload(
        "sink",
        "A sink with batches of 100,000 items, 100 keys",
        (Entry(TROUPE, TROUPE, _SUNK, Job(sink=100_000)), Entry(_NO_SINK, TROUPE, _SUNK, Job())),
        (
            Target("mean batch over a full one", "batch_fill", "at least", 0.99),
            Target("rate over the no-op rate", "rate", "at least", 0.8, (_NO_SINK,)),
            _RSS,
        ),
    ),
    Workload(
        "one-busy",
        "No-op, one busy partition among 200 idle ones",
        (Entry(TROUPE, TROUPE, replace(_BUSY, empty_partitions=200), Job()), Entry(_ALONE, TROUPE, _BUSY, Job())),
        (Target("rate over that with the partition alone", "rate", "at least", 0.9, (_ALONE,)), _RSS),
    ),
    Workload(
        "wide",
        "No-op, 1,000 partitions",
        _field(replace(_WIDE, records=6_000_000), Job(), (LIMIT,)),
        (_share(0.85), _RSS),
    ),
    Workload(
        "latency",
        "Latency at 1,000 records a second",
        _field(Shape(2_000), Job(scene="latency", rate=1000), (LIMIT,)),
        (
            Target("median in ms above the limit's", "median_ms", "at most", 0.3, (LIMIT,), by="difference"),
            Target("p99 over the limit's", "p99_ms", "at most", 2, (LIMIT,)),
        ),
        ("median_ms", "p99_ms", "rss_mib"),
    ),
    Workload(
        "handover",
        "A member joins and leaves at 2,400 records a second, 2 ms calls",
        _field(Shape(1_000), Job(16, "sleep", 2000, scene="handover", rate=2400), ()),
        (Target("longest gap in ms on a partition that stays", "gap_ms", "at most", 100),),
        ("gap_ms",),
    ),
    Workload(
        "idle",
        "Idle, 100 partitions",
        _field(Shape(1_000, partitions=100), Job(scene="idle"), (LIMIT,)),
        (Target("percent of a core", "core_percent", "at most", 2),),
        ("core_percent", "rss_mib"),
    ),
    _tenfold("more-keys", "1,000,000 keys against 100,000", Shape(2_000_000), Shape(2_000_000, keys=1_000_000)),
    _tenfold("more-backlog", "ten times the backlog", Shape(500_000), Shape(5_000_000)),
    _tenfold("more-partitions", "1,000 partitions against 100", replace(_WIDE, partitions=100), _WIDE),
    Workload(
        "stall",
        "1,000 partitions, with handlers blocked at first",
        _field(_WIDE, Job(scene="stall"), ()),
        (_RSS,),
        ("rss_mib",),
    ),
)

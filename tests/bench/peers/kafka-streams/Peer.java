import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ListOffsetsOptions;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.GroupState;
import org.apache.kafka.common.IsolationLevel;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;
import org.apache.kafka.common.serialization.Serdes;
import org.apache.kafka.streams.KafkaStreams;
import org.apache.kafka.streams.StreamsBuilder;
import org.apache.kafka.streams.StreamsConfig;
import org.apache.kafka.streams.Topology;
import org.apache.kafka.streams.kstream.Consumed;
import org.apache.kafka.streams.kstream.Repartitioned;
import org.apache.kafka.streams.processor.api.ContextualProcessor;
import org.apache.kafka.streams.processor.api.ProcessorContext;
import org.apache.kafka.streams.processor.api.Record;
import org.apache.kafka.streams.state.KeyValueStore;
import org.apache.kafka.streams.state.Stores;

/**
 * Kafka Streams, counting by key. The DSL's count emits each record only with its cache off. A processor can keep the
 * cache, which spares RocksDB and the changelog, and still emit each.
 */
public class Peer {
  private static final String STORE = "counts";
  private static final Map<String, Object> TUNING =
      Map.ofEntries(Map.entry("processing.guarantee", "exactly_once_v2"),
          Map.entry("commit.interval.ms", 100), // Its default with that guarantee, and Troupe's.
          Map.entry("statestore.cache.max.bytes", 128 << 20), Map.entry("max.poll.records", 5000));

  private static final class Counter extends ContextualProcessor<byte[], byte[], byte[], String> {
    private final Round round;
    private KeyValueStore<byte[], Long> counts;

    Counter(Round round) { this.round = round; }

    @Override
    public void init(ProcessorContext<byte[], String> context) {
      super.init(context);
      counts = context.getStateStore(STORE);
    }

    @Override
    public void process(Record<byte[], byte[]> record) {
      round.count(context().recordMetadata().orElseThrow().offset());
      Long before = counts.get(record.key());
      long total = before == null ? 1 : before + 1;
      counts.put(record.key(), total);
      context().forward(record.withValue(Long.toString(total)));
    }
  }

  // A record's value gets its offset in front, for the check.
  private static final class Forwarder extends ContextualProcessor<byte[], byte[], byte[], byte[]> {
    @Override
    public void process(Record<byte[], byte[]> record) {
      long offset = context().recordMetadata().orElseThrow().offset();
      var parcel = ByteBuffer.allocate(Long.BYTES + record.value().length).putLong(offset).put(record.value());
      context().forward(record.withValue(parcel.array()));
    }
  }

  public static void main(String[] args) {
    var settings = "a processor with a cached RocksDB store, a stream thread for each handler, " + new TreeMap<>(TUNING);
    Round.runAll(args, "Kafka Streams", settings, Peer::start);
  }

  private static AutoCloseable start(Workload load, String group, Round round) throws Exception {
    if (load.work() == Workload.Work.ENTITY) return startEntities(load, group, round);
    if (load.work() != Workload.Work.COUNT || load.emit() == null)
      Workload.refuse("anything but --work entity, or --work count with --emit");
    var admin = Admin.create(Map.of("bootstrap.servers", load.brokers()));
    var outputs = partitions(admin, load.emit());
    long before = stableEnds(admin, outputs);

    var streams = run(topology(load, round), load, group, load.concurrency());
    new Thread(() -> {
      try {
        while (!round.allHandled() || stableEnds(admin, outputs) - before < load.records()) Thread.sleep(5);
        round.finish(Math.toIntExact(load.records()));
      } catch (Exception failure) {
        round.fail(failure);
      }
    }).start();
    return () -> {
      streams.close();
      streams.cleanUp();
      admin.close();
    };
  }

  // Each record goes through a repartition topic with 6 partitions. Of the 12 tasks, each can have a thread at most.
  private static AutoCloseable startEntities(Workload load, String group, Round round) throws Exception {
    var bytes = Serdes.ByteArray();
    var builder = new StreamsBuilder();
    builder.stream(load.topic(), Consumed.with(bytes, bytes))
        .process(Forwarder::new)
        .repartition(Repartitioned.with(bytes, bytes).withNumberOfPartitions(6))
        .foreach((key, parcel) -> {
          round.count(ByteBuffer.wrap(parcel).getLong());
          Round.block(load.delay().toNanos());
          round.finish(1);
        });
    var streams = run(builder.build(), load, group, Math.min(load.concurrency(), 12));
    return () -> {
      streams.close();
      streams.cleanUp();
    };
  }

  private static KafkaStreams run(Topology topology, Workload load, String group, int threads) throws Exception {
    var streams = new KafkaStreams(topology, settings(load, group, threads));
    streams.pause(); // Or a thread that joins late would rebalance after the clock has started.
    streams.start();
    try (var admin = Admin.create(Map.of("bootstrap.servers", load.brokers()))) {
      while (!hasAllMembers(admin, group, threads)) Thread.sleep(20);
    }
    streams.resume();
    return streams;
  }

  private static Topology topology(Workload load, Round round) {
    var bytes = Serdes.ByteArray();
    var store = Stores.keyValueStoreBuilder(Stores.persistentKeyValueStore(STORE), bytes, Serdes.Long());
    return new Topology()
        .addSource("records", bytes.deserializer(), bytes.deserializer(), load.topic())
        .addProcessor("counter", () -> new Counter(round), "records")
        .addStateStore(store.withCachingEnabled(), "counter")
        .addSink("totals", load.emit(), bytes.serializer(), Serdes.String().serializer(), "counter");
  }

  private static StreamsConfig settings(Workload load, String group, int threads) {
    var all = new HashMap<>(Clients.FETCHING);
    all.putAll(Clients.PRODUCING);
    all.putAll(TUNING);
    all.put("bootstrap.servers", load.brokers());
    all.put("application.id", group);
    all.put("num.stream.threads", threads);
    if (!load.delay().isZero()) all.put("max.poll.records", 100); // Or a transaction would time out.
    return new StreamsConfig(all);
  }

  private static boolean hasAllMembers(Admin admin, String group, int wanted) throws Exception {
    try {
      var found = admin.describeConsumerGroups(List.of(group)).all().get().get(group);
      var working = found.members().stream().filter(member -> !member.assignment().topicPartitions().isEmpty());
      return found.groupState() == GroupState.STABLE && working.count() == wanted;
    } catch (ExecutionException failure) {
      if (failure.getCause() instanceof GroupIdNotFoundException) return false;
      throw failure;
    }
  }

  private static Map<TopicPartition, OffsetSpec> partitions(Admin admin, String topic) throws Exception {
    var all = new HashMap<TopicPartition, OffsetSpec>();
    for (var each : admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic).partitions()) {
      all.put(new TopicPartition(topic, each.partition()), OffsetSpec.latest());
    }
    return all;
  }

  // They count an output only once its transaction has ended.
  private static long stableEnds(Admin admin, Map<TopicPartition, OffsetSpec> partitions) throws Exception {
    var ends = admin.listOffsets(partitions, new ListOffsetsOptions(IsolationLevel.READ_COMMITTED)).all().get();
    return ends.values().stream().mapToLong(end -> end.offset()).sum();
  }
}

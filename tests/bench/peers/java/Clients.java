import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.util.Map;
import java.util.Properties;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import org.apache.kafka.common.serialization.ByteArraySerializer;

/** The settings of the Kafka clients under every Java peer. */
final class Clients {
  // The fetch sizes are those of the bare loop. Larger ones cost memory, and were no faster.
  static final Map<String, Object> FETCHING =
      Map.ofEntries(Map.entry("max.partition.fetch.bytes", 1 << 20), Map.entry("fetch.max.bytes", 4 << 20),
          Map.entry("fetch.max.wait.ms", 10), // A partition that has run out holds the others up for this long.
          Map.entry("receive.buffer.bytes", -1), // The kernel sizes it, as it does for librdkafka and Go.
          Map.entry("check.crcs", true)); // As every contender does.
  static final Map<String, Object> PRODUCING =
      Map.of("enable.idempotence", true, "acks", "all", "batch.size", 200_000, "send.buffer.bytes", -1);

  static Map<String, Object> consumer(Workload load, String group, int pollRecords) {
    var all = new TreeMap<>(FETCHING);
    all.put("bootstrap.servers", load.brokers());
    all.put("group.id", group);
    all.put("max.poll.records", pollRecords);
    all.put("auto.offset.reset", "earliest");
    all.put("enable.auto.commit", false); // The frameworks commit.
    all.put("key.deserializer", ByteArrayDeserializer.class);
    all.put("value.deserializer", ByteArrayDeserializer.class);
    return all;
  }

  static Map<String, Object> producer(Workload load, int lingerMillis) {
    var all = new TreeMap<>(PRODUCING);
    all.put("bootstrap.servers", load.brokers());
    all.put("linger.ms", lingerMillis);
    all.put("key.serializer", ByteArraySerializer.class);
    all.put("value.serializer", ByteArraySerializer.class);
    return all;
  }

  /** The versions and settings of the clients and the JVM, as one line. */
  static String describe() throws IOException {
    var client = new Properties();
    try (var file = Clients.class.getResourceAsStream("/kafka/kafka-version.properties")) {
      client.load(file);
    }
    var flags = ManagementFactory.getRuntimeMXBean().getInputArguments().stream().filter(flag -> flag.startsWith("-X"));
    return "kafka-clients %s, byte arrays, consumer %s, producer %s; Java %s %s".formatted(client.get("version"),
        new TreeMap<>(FETCHING), new TreeMap<>(PRODUCING), System.getProperty("java.version"),
        flags.collect(Collectors.joining(" ")));
  }
}

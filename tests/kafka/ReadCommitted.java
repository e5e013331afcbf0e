import static java.nio.charset.StandardCharsets.UTF_8;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Prints what Kafka's own consumer sees under read_committed: {@code ./dev kafka run ReadCommitted.java BROKERS
 * TOPIC...}. It waits for open transactions, and fails if one does not end.
 *
 * <p>A line has the topic, partition, offset and timestamp, and then in Base64 the key, the value, and each header's
 * name and value. Tabs part them, and null is empty.
 */
public class ReadCommitted {
  static final Duration PATIENCE = Duration.ofSeconds(180);

  public static void main(String[] args) {
    var partitions = new ArrayList<TopicPartition>();
    Map<TopicPartition, Long> unread;
    // Under read_committed a partition would seem to end at its first open transaction.
    try (var surveyor = consumer(args[0], "read_uncommitted")) {
      for (String topic : List.of(args).subList(1, args.length)) {
        surveyor.partitionsFor(topic).forEach(each -> partitions.add(new TopicPartition(topic, each.partition())));
      }
      unread = new HashMap<>(surveyor.endOffsets(partitions));
    }
    var text = new StringBuilder();
    try (var reader = consumer(args[0], "read_committed")) {
      reader.assign(partitions);
      reader.seekToBeginning(partitions);
      for (var deadline = Instant.now().plus(PATIENCE); !unread.isEmpty(); ) {
        if (Instant.now().isAfter(deadline)) throw new IllegalStateException("cannot read up to " + unread);
        reader.poll(Duration.ofMillis(100)).forEach(each -> text.append(line(each)));
        unread.entrySet().removeIf(end -> reader.position(end.getKey()) >= end.getValue());
      }
    }
    System.out.print(text);
  }

  static KafkaConsumer<byte[], byte[]> consumer(String brokers, String isolation) {
    Map<String, Object> settings = Map.of("bootstrap.servers", brokers, "isolation.level", isolation,
        "allow.auto.create.topics", false, "fetch.max.wait.ms", 50);
    return new KafkaConsumer<>(settings, new ByteArrayDeserializer(), new ByteArrayDeserializer());
  }

  static String line(ConsumerRecord<byte[], byte[]> record) {
    var fields = new ArrayList<>(List.of(record.topic(), "" + record.partition(), "" + record.offset(),
        "" + record.timestamp(), encode(record.key()), encode(record.value())));
    record.headers().forEach(each -> fields.addAll(List.of(encode(each.key().getBytes(UTF_8)), encode(each.value()))));
    return String.join("\t", fields) + "\n";
  }

  static String encode(byte[] bytes) {
    return bytes == null ? "" : Base64.getEncoder().encodeToString(bytes);
  }
}

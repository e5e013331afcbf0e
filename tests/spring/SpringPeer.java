import static java.nio.charset.StandardCharsets.UTF_8;

import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.kafka.annotation.BackOff;
import org.springframework.kafka.annotation.EnableKafka;
import org.springframework.kafka.annotation.KafkaListener;
import org.springframework.kafka.annotation.RetryableTopic;
import org.springframework.kafka.config.ConcurrentKafkaListenerContainerFactory;
import org.springframework.kafka.core.ConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.DeadLetterPublishingRecoverer;
import org.springframework.kafka.listener.DefaultErrorHandler;
import org.springframework.kafka.retrytopic.RetryTopicHeaders;
import org.springframework.kafka.support.KafkaHeaders;
import org.springframework.scheduling.concurrent.ThreadPoolTaskScheduler;
import org.springframework.util.backoff.FixedBackOff;

/**
 * Real Spring Kafka, as the other side of the tests of `troupe dlq`.
 *
 * <pre>
 * plain BROKERS TOPIC GROUP       consumes until it is stopped, with a DeadLetterPublishingRecoverer
 * retryable BROKERS TOPIC GROUP   the same with &#64;RetryableTopic
 * decode BROKERS TOPIC...         prints each topic's first record as Spring's header names read it
 * </pre>
 */
public class SpringPeer {
  public static void main(String[] args) {
    ConsumerFactory<String, String> consumers =
        new DefaultKafkaConsumerFactory<>(
            Map.of("bootstrap.servers", args[1], "auto.offset.reset", "earliest", "metadata.max.age.ms", "500"),
            new StringDeserializer(),
            new StringDeserializer());
    if (args[0].equals("decode")) {
      for (int index = 2; index < args.length; ++index) decode(firstRecord(consumers, args[index]));
      return;
    }
    System.setProperty("topic", args[2]);
    System.setProperty("group", args[3]);
    var template =
        new KafkaTemplate<>(
            new DefaultKafkaProducerFactory<>(
                Map.of("bootstrap.servers", args[1]), new StringSerializer(), new StringSerializer()));
    var containers = new ConcurrentKafkaListenerContainerFactory<String, String>();
    containers.setConsumerFactory(consumers);
    boolean plain = args[0].equals("plain");
    if (plain) {
      containers.setCommonErrorHandler(
          new DefaultErrorHandler(new DeadLetterPublishingRecoverer(template), new FixedBackOff(0, 1)));
    }

    var context = new AnnotationConfigApplicationContext();
    context.registerBean("kafkaTemplate", KafkaTemplate.class, () -> template);
    context.registerBean(
        "kafkaListenerContainerFactory", ConcurrentKafkaListenerContainerFactory.class, () -> containers);
    context.registerBean(ThreadPoolTaskScheduler.class, ThreadPoolTaskScheduler::new);
    context.register(plain ? PlainListener.class : RetryableListener.class);
    context.refresh();
  }

  @EnableKafka
  public static class PlainListener {
    @KafkaListener(topics = "${topic}", groupId = "${group}")
    public void listen(ConsumerRecord<String, String> record) {
      charge(record);
    }
  }

  @EnableKafka
  public static class RetryableListener {
    @RetryableTopic(
        attempts = "3",
        backOff = @BackOff(delay = 10),
        autoCreateTopics = "false",
        autoStartDltHandler = "false")
    @KafkaListener(topics = "${topic}", groupId = "${group}")
    public void listen(ConsumerRecord<String, String> record) {
      charge(record);
    }
  }

  /** Fails until the record has been replayed, and then prints it with all its headers. */
  static void charge(ConsumerRecord<String, String> record) {
    if (record.headers().lastHeader("troupe_dlt-replays") == null) {
      throw new IllegalStateException("no funds for " + record.key());
    }
    var line = new StringBuilder("charged " + record.key() + " " + record.value());
    for (Header each : record.headers()) line.append(" " + each.key() + "=" + new String(each.value(), UTF_8));
    System.out.println(line);
  }

  static ConsumerRecord<String, String> firstRecord(ConsumerFactory<String, String> consumers, String topic) {
    try (var consumer = consumers.createConsumer()) {
      consumer.assign(List.of(new TopicPartition(topic, 0)));
      return consumer.poll(Duration.ofSeconds(60)).iterator().next();
    }
  }

  /** Reads each number as Spring does, so one of the wrong width throws or comes out wrong. */
  static void decode(ConsumerRecord<String, String> record) {
    Function<byte[], Object> text = bytes -> new String(bytes, UTF_8);
    Function<byte[], Object> int32 = bytes -> ByteBuffer.wrap(bytes).getInt();
    Function<byte[], Object> int64 = bytes -> ByteBuffer.wrap(bytes).getLong();
    print(record, "DLT_ORIGINAL_TOPIC", KafkaHeaders.DLT_ORIGINAL_TOPIC, text);
    print(record, "DLT_ORIGINAL_PARTITION", KafkaHeaders.DLT_ORIGINAL_PARTITION, int32);
    print(record, "DLT_ORIGINAL_OFFSET", KafkaHeaders.DLT_ORIGINAL_OFFSET, int64);
    print(record, "DLT_ORIGINAL_TIMESTAMP", KafkaHeaders.DLT_ORIGINAL_TIMESTAMP, int64);
    print(record, "DLT_ORIGINAL_TIMESTAMP_TYPE", KafkaHeaders.DLT_ORIGINAL_TIMESTAMP_TYPE, text);
    print(record, "DLT_ORIGINAL_CONSUMER_GROUP", KafkaHeaders.DLT_ORIGINAL_CONSUMER_GROUP, text);
    print(record, "DLT_EXCEPTION_FQCN", KafkaHeaders.DLT_EXCEPTION_FQCN, text);
    print(record, "DLT_EXCEPTION_MESSAGE", KafkaHeaders.DLT_EXCEPTION_MESSAGE, text);
    print(record, "ORIGINAL_TOPIC", KafkaHeaders.ORIGINAL_TOPIC, text);
    print(record, "ORIGINAL_PARTITION", KafkaHeaders.ORIGINAL_PARTITION, int32);
    print(record, "ORIGINAL_OFFSET", KafkaHeaders.ORIGINAL_OFFSET, int64);
    print(record, "ORIGINAL_TIMESTAMP", KafkaHeaders.ORIGINAL_TIMESTAMP, int64);
    print(record, "ORIGINAL_TIMESTAMP_TYPE", KafkaHeaders.ORIGINAL_TIMESTAMP_TYPE, text);
    print(record, "EXCEPTION_FQCN", KafkaHeaders.EXCEPTION_FQCN, text);
    print(record, "EXCEPTION_MESSAGE", KafkaHeaders.EXCEPTION_MESSAGE, text);
    print(record, "ATTEMPTS", RetryTopicHeaders.DEFAULT_HEADER_ATTEMPTS, int32);
    print(record, "BACKOFF_TIMESTAMP", RetryTopicHeaders.DEFAULT_HEADER_BACKOFF_TIMESTAMP, BigInteger::new);
    print(record, "FIRST_TIMESTAMP", RetryTopicHeaders.DEFAULT_HEADER_ORIGINAL_TIMESTAMP, BigInteger::new);
  }

  static void print(ConsumerRecord<?, ?> record, String label, String name, Function<byte[], Object> read) {
    Header found = record.headers().lastHeader(name);
    if (found != null) System.out.println(label + "=" + read.apply(found.value()));
  }
}

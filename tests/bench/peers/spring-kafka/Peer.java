import java.util.stream.IntStream;
import org.springframework.kafka.core.DefaultKafkaConsumerFactory;
import org.springframework.kafka.core.DefaultKafkaProducerFactory;
import org.springframework.kafka.core.KafkaTemplate;
import org.springframework.kafka.listener.BatchMessageListener;
import org.springframework.kafka.listener.ConcurrentMessageListenerContainer;
import org.springframework.kafka.listener.ContainerProperties;
import org.springframework.kafka.support.TopicPartitionOffset;

/** Spring Kafka's batch listener. It keeps order by giving each partition to one thread. */
public class Peer {
  private static final int POLL_RECORDS = 5000;
  private static final int LINGER_MILLIS = 10;

  public static void main(String[] args) {
    var settings = "batch listener, a consumer for each thread, assigned partitions, AckMode.BATCH, syncCommits=false, "
        + "micrometerEnabled=false, max.poll.records=%s, linger.ms=%s";
    Round.runAll(args, "Spring Kafka", settings.formatted(POLL_RECORDS, LINGER_MILLIS), Peer::start);
  }

  private static AutoCloseable start(Workload load, String group, Round round) {
    if (load.work() == Workload.Work.ASYNC)
      Workload.refuse("async work in order");
    if (load.work() == Workload.Work.COUNT || load.work() == Workload.Work.ENTITY)
      Workload.refuse("state or entities");
    var consumers = new DefaultKafkaConsumerFactory<byte[], byte[]>(Clients.consumer(load, group, POLL_RECORDS));
    var producers = new DefaultKafkaProducerFactory<byte[], byte[]>(Clients.producer(load, LINGER_MILLIS));
    var template = new KafkaTemplate<>(producers);
    template.setMicrometerEnabled(false);
    // The producer is made on first use, which should be before the clock starts.
    if (load.emit() != null)
      template.partitionsFor(load.emit());

    BatchMessageListener<byte[], byte[]> listener = records -> {
      round.handle(records);
      if (load.emit() == null) {
        round.finish(records.size());
        return;
      }
      for (var record : records) {
        template.send(load.emit(), record.key(), record.value()).whenComplete((sent, failure) -> {
          if (failure != null)
            round.fail(failure);
          round.finish(1);
        });
      }
    };
    var properties = new ContainerProperties(partitions(load, consumers));
    properties.setMessageListener(listener);
    properties.setSyncCommits(false);
    properties.setMicrometerEnabled(false);
    var container = new ConcurrentMessageListenerContainer<>(consumers, properties);
    container.setConcurrency(load.concurrency());
    container.start();
    return () -> {
      container.stop();
      producers.destroy();
    };
  }

  // Consumers that subscribed would join one by one, and rebalance after the clock has started.
  private static TopicPartitionOffset[] partitions(Workload load, DefaultKafkaConsumerFactory<?, ?> consumers) {
    try (var consumer = consumers.createConsumer()) {
      int count = consumer.partitionsFor(load.topic()).size();
      if (load.concurrency() > count)
        Workload.refuse("more calls at once than there are partitions");
      return IntStream.range(0, count)
          .mapToObj(partition -> new TopicPartitionOffset(load.topic(), partition))
          .toArray(TopicPartitionOffset[] ::new);
    }
  }
}

import io.confluent.parallelconsumer.ParallelConsumerOptions;
import io.confluent.parallelconsumer.ParallelStreamProcessor;
import io.confluent.parallelconsumer.reactor.ReactorProcessor;
import java.util.List;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import reactor.core.publisher.Mono;
import reactor.core.scheduler.Schedulers;

/** Confluent Parallel Consumer, in key order. */
public class Peer {
  // The default buffer, of twice the concurrency at first, starves a quick handler. But each turn of the control loop
  // visits every key in it, so it should be no larger than the work needs. Work that waits is not batched.
  private static final Sizes BLOCKING = new Sizes(1, 2000, 500);
  private static final Sizes ASYNC = new Sizes(1, 10_000, 2000);
  private static final Sizes COMPUTING = new Sizes(100, 10_000, 2000);
  private static final Sizes EMITTING = new Sizes(1000, 10_000, 2000);

  private record Sizes(int batch, int buffer, int poll) {
    @Override
    public String toString() {
      return batch + "/" + buffer + "/" + poll;
    }
  }

  public static void main(String[] args) {
    var settings = "KEY order, asynchronous commits, Reactor for async, linger.ms=0, "
        + "batchSize/messageBufferSize/max.poll.records %s to compute, %s to emit, %s to block, %s for async";
    Round.runAll(args, "Parallel Consumer", settings.formatted(COMPUTING, EMITTING, BLOCKING, ASYNC), Peer::start);
  }

  private static Sizes sizes(Workload load) {
    if (load.work() == Workload.Work.COUNT || load.work() == Workload.Work.ENTITY)
      Workload.refuse("state or entities");
    if (load.work() == Workload.Work.ASYNC)
      return ASYNC;
    if (load.blocks())
      return BLOCKING;
    return load.emit() == null ? COMPUTING : EMITTING;
  }

  private static AutoCloseable start(Workload load, String group, Round round) {
    var sizes = sizes(load);
    var options = ParallelConsumerOptions.<byte[], byte[]>builder()
                      .consumer(new KafkaConsumer<>(Clients.consumer(load, group, sizes.poll)))
                      .ordering(ParallelConsumerOptions.ProcessingOrder.KEY)
                      .commitMode(ParallelConsumerOptions.CommitMode.PERIODIC_CONSUMER_ASYNCHRONOUS)
                      .maxConcurrency(load.concurrency())
                      .batchSize(sizes.batch)
                      .messageBufferSize(sizes.buffer);
    if (load.work() == Workload.Work.ASYNC)
      return react(options.build(), load, round);
    // A call waits for its acknowledgements, so lingering would only hold it up.
    if (load.emit() != null)
      options.producer(new KafkaProducer<>(Clients.producer(load, 0)));

    var processor = ParallelStreamProcessor.createEosStreamProcessor(options.build());
    processor.subscribe(List.of(load.topic()));
    if (load.emit() == null) {
      processor.poll(call -> {
        var records = call.getConsumerRecordsFlattened();
        round.handle(records);
        round.finish(records.size());
      });
    } else {
      processor.pollAndProduceMany(call -> {
        var records = call.getConsumerRecordsFlattened();
        round.handle(records);
        return records.stream().map(each -> new ProducerRecord<>(load.emit(), each.key(), each.value())).toList();
      }, acknowledged -> round.finish(1));
    }
    return processor;
  }

  // The handler never blocks, so it needs no hop to the default scheduler's threads.
  private static AutoCloseable react(ParallelConsumerOptions<byte[], byte[]> options, Workload load, Round round) {
    var processor = new ReactorProcessor<>(options, Schedulers::immediate);
    processor.subscribe(List.of(load.topic()));
    processor.react(call -> {
      round.handle(List.of(call.getSingleConsumerRecord()));
      return Mono.delay(load.delay()).doOnNext(tick -> round.finish(1));
    });
    return processor;
  }
}

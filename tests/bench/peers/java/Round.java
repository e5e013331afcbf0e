import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.lang.management.ThreadMXBean;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.atomic.LongAdder;
import java.util.concurrent.locks.LockSupport;
import org.apache.kafka.clients.consumer.ConsumerRecord;

/** One timed pass over the topic: the handlers' work, and the count of it. Any thread may call it. */
final class Round {
  /** Starts a peer's consumer on the round, and returns what stops it. */
  interface Consumer {
    AutoCloseable start(Workload load, String group, Round round) throws Exception;
  }

  private static final OperatingSystemMXBean SYSTEM = ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
  private static final ThreadMXBean THREADS = ManagementFactory.getThreadMXBean();

  private record Moment(long nanos, long cpuNanos) {
    Moment() { this(System.nanoTime(), SYSTEM.getProcessCpuTime()); }
  }

  private final Workload load;
  private final LongAdder handled = new LongAdder();
  private final LongAdder offsetSum = new LongAdder();
  private final AtomicLong finished = new AtomicLong();
  private final AtomicReference<Moment> start = new AtomicReference<>();
  private final CompletableFuture<Moment> end = new CompletableFuture<>();

  private Round(Workload load) { this.load = load; }

  /** A peer's whole program: prints its description, or a line of JSON for each round. Does not return. */
  static void runAll(String[] args, String name, String settings, Consumer consumer) {
    try {
      if (List.of(args).equals(List.of("--describe"))) {
        System.out.printf("%s %s: %s; %s%n", name, System.getProperty("peer.version"), settings, Clients.describe());
      } else {
        var load = Workload.parse(args);
        for (int i = 0; i < load.rounds(); i++) new Round(load).run(consumer, load.group() + "-" + i);
      }
      System.exit(0);
    } catch (Exception failure) { // The peer's threads would keep the process alive.
      failure.printStackTrace();
      System.exit(1);
    }
  }

  /** Counts the records and works on each. Async work is left to the caller, as is {@link #finish}. */
  void handle(List<ConsumerRecord<byte[], byte[]>> records) {
    begin();
    long sum = 0;
    long nanos = load.delay().toNanos();
    for (var record : records) {
      sum += record.offset();
      switch (load.work()) {
        case SPIN -> spin(nanos);
        case SLEEP -> block(nanos);
        case JITTER -> block((long) ((record.offset() * 2654435761L & 0xffffffffL) / 0x1p32 * nanos));
        case NONE, ASYNC, COUNT, ENTITY -> {}
      }
    }
    handled.add(records.size());
    offsetSum.add(sum);
  }

  /** Counts one record, on which the caller works itself. */
  void count(long offset) {
    begin();
    handled.increment();
    offsetSum.add(offset);
  }

  /** Whether as many records were handled as the topic has. */
  boolean allHandled() { return handled.sum() >= load.records(); }

  /** Says that nothing more is due for this many records. The last of the topic stops the clock. */
  void finish(int records) {
    if (finished.addAndGet(records) >= load.records()) end.complete(new Moment());
  }

  /** Ends the run with status 1. */
  void fail(Throwable cause) { end.completeExceptionally(cause); }

  private void begin() {
    if (start.get() == null)
      start.compareAndSet(null, new Moment());
  }

  // By the wall clock, a thread that had lost its core would get on too.
  private static void spin(long nanos) {
    long until = THREADS.getCurrentThreadCpuTime() + nanos;
    while (THREADS.getCurrentThreadCpuTime() < until) continue;
  }

  // Thread.sleep rounds up to milliseconds before Java 21.
  static void block(long nanos) {
    long until = System.nanoTime() + nanos;
    for (long left = nanos; left > 0; left = until - System.nanoTime()) LockSupport.parkNanos(left);
  }

  // The counts are read once the consumer has stopped, so that a record handled twice shows.
  private void run(Consumer consumer, String group) throws Exception {
    var running = consumer.start(load, group, this);
    var last = awaitEnd();
    running.close();
    System.out.printf("{\"seconds\": %s, \"cpu_seconds\": %s, \"records\": %s, \"offset_sum\": %s}%n",
        (last.nanos - start.get().nanos) / 1e9, (last.cpuNanos - start.get().cpuNanos) / 1e9, handled, offsetSum);
  }

  private Moment awaitEnd() throws Exception {
    while (true) {
      long before = finished.get();
      try {
        return end.get(1, TimeUnit.MINUTES);
      } catch (TimeoutException stillRunning) {
        if (finished.get() > before) continue;
        throw new TimeoutException("stuck for a minute at %s of %s records".formatted(before, load.records()));
      }
    }
  }
}

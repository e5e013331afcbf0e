import java.time.Duration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Objects;

/** What the command line asks of a contender. {@code emit} is null unless records are also to be produced. */
record Workload(String brokers, String topic, String group, long records, int rounds, int concurrency, Work work,
    Duration delay, String emit) {
  /** What a handler does with a record. */
  enum Work { NONE, SPIN, SLEEP, JITTER, ASYNC, COUNT, ENTITY }

  /** Ends the process with status 3 on an option or a kind of work that it does not know. */
  static Workload parse(String[] args) {
    var given = new HashMap<String, String>();
    for (int i = 0; i < args.length; i += 2) {
      if (!args[i].matches("--(brokers|topic|group|records|rounds|concurrency|work|micros|emit)"))
        refuse(args[i]);
      given.put(args[i], i + 1 < args.length ? args[i + 1] : null);
    }
    for (var name : "--brokers --topic --group --records --rounds --concurrency --work".split(" ")) {
      Objects.requireNonNull(given.get(name), name + " needs a value");
    }
    var work = given.get("--work");
    if (!work.matches("none|spin|sleep|jitter|async|count|entity"))
      refuse("--work " + work);
    if (work.equals("async") && given.containsKey("--emit"))
      refuse("--emit with --work async");
    return new Workload(given.get("--brokers"), given.get("--topic"), given.get("--group"),
        Long.parseLong(given.get("--records")), Integer.parseInt(given.get("--rounds")),
        Integer.parseInt(given.get("--concurrency")), Work.valueOf(work.toUpperCase(Locale.ROOT)),
        Duration.ofNanos(1000 * Long.parseLong(given.getOrDefault("--micros", "0"))), given.get("--emit"));
  }

  /** Ends the process with the status for a workload that this peer cannot do. */
  static void refuse(String what) {
    System.err.println("This peer cannot do " + what);
    System.exit(3);
  }

  /** Whether a handler holds its thread while it waits. */
  boolean blocks() { return work == Work.SLEEP || work == Work.JITTER; }
}

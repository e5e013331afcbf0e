// What a contender is asked to do, and how it answers. docs/internals/performance.md has the protocol.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>

namespace race {

/// Settings of a Kafka client.
using properties = std::map<std::string, std::string>;

/// What a handler does with a record.
enum class work : std::uint8_t { none, spin, sleep, jitter, async, count, entity };

/// What happens around the consumer.
enum class scene : std::uint8_t {
  backlog,   ///< It reads a full topic.
  stall,     ///< Likewise, but its handlers are blocked at first.
  idle,      ///< It reads a few records, and is then timed with nothing to do.
  latency,   ///< Records are written while it runs.
  handover,  ///< Likewise, and a second member joins and leaves.
};

/// The options of one round.
struct job {
  std::string brokers;
  std::string topic;
  std::string group;
  std::int64_t records = 0;  ///< In the topic; or, if the scene writes them, in each of its steps.
  int concurrency = 1;
  race::work work = work::none;
  std::chrono::microseconds length{};  ///< Of the work.
  std::string emit;                    ///< Where each record is copied to, if anywhere.
  int sink = 0;                        ///< The batch size of a sink that gets an item for each record, if any.
  race::scene scene = scene::backlog;
  int partitions = 1;    ///< Of the topic, if the scene writes to it.
  int rate = 1'000;      ///< The records that it writes in a second.
  properties overrides;  ///< Of the consumer's settings, for experiments.
};

/// What one round measured.
struct result {
  std::chrono::duration<double> elapsed{};
  std::chrono::duration<double> cpu{};
  std::int64_t records = 0;
  std::int64_t offset_sum = 0;
  std::map<std::string, double> figures{};  ///< What only this scene measures.
};

/// The contender cannot do this job.
class unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A contender's `main`: reads the options, and prints a line for each `round`.
int compete(int argc, char** argv, const std::string& description, const std::function<result(const job&)>& round);

}  // namespace race

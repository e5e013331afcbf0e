#include "demo/feeder.hpp"

#include <utility>
#include <vector>

#include "demo/audit.hpp"
#include "kafka/tools/embedded_broker.hpp"

namespace demo {
namespace {

/// Every open record may end in one partition. The rest of the partition is slack for repeats.
constexpr std::size_t window_bytes = troupe::kafka::embedded_broker::partition_bytes * 3 / 4;

/// The most that a line takes in any topic: a dead letter adds headers.
std::size_t cost_of(const input_line& line) { return line.text.size() + (line.key ? line.key->size() : 0) + 600; }

}  // namespace

feeder::feeder(troupe::kafka::cluster_client cluster, std::string topic, std::span<const input_line> input)
    : cluster_{std::move(cluster)}, topic_{std::move(topic)}, input_{input} {}

void feeder::feed(std::size_t end, std::size_t oldest_open) {
  std::vector<troupe::output> batch;
  std::size_t open_bytes = 0;
  for (std::size_t index = oldest_open; index < end; ++index) {
    const input_line& line = input_[index];
    open_bytes += cost_of(line);
    if (open_bytes > window_bytes) break;
    if (index < produced_) continue;
    batch.push_back({.topic = topic_, .key = line.key, .value = line.text, .headers = {audit::tag(index)}});
  }
  cluster_.produce(batch);
  produced_ += batch.size();
}

}  // namespace demo

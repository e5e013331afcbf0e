// A process's Kafka producer.
#pragma once

#include <string>

#include "simulation/machine.hpp"
#include "simulation/surroundings.hpp"

namespace troupe::seeded {

/// Serves `ports::producer`. It stores records in the order given, and answers for them in any order.
class producer {
 public:
  producer(const surroundings& outside, machine& host) : outside_{outside}, machine_{host} {}

  void take(core::producer_message message);

 private:
  void write(std::uint64_t delivery_id, const output& record, core::packing how);
  void prepare(const std::string& topic);
  [[nodiscard]] bool refuses(const std::string& topic) const {
    return outside_.logs.cluster.refused_topics.contains(topic);
  }

  surroundings outside_;
  world& world_ = outside_.all;
  machine& machine_;
};

}  // namespace troupe::seeded

// Produces the demo's input as a steady stream.
#pragma once

#include <cstddef>
#include <span>
#include <string>

#include "demo/input.hpp"
#include "kafka/tools/cluster_client.hpp"

namespace demo {

/// Never runs further ahead of the audit than the embedded broker remembers, so an input of any size fits.
class feeder {
 public:
  /// `input` must outlive the feeder.
  feeder(troupe::kafka::cluster_client cluster, std::string topic, std::span<const input_line> input);

  /// Produces what fits of the records before index `end`, and waits for the broker. All records before index
  /// `oldest_open` must have had their output read.
  void feed(std::size_t end, std::size_t oldest_open);

  /// How many records the broker has acknowledged.
  [[nodiscard]] std::size_t produced() const { return produced_; }

 private:
  troupe::kafka::cluster_client cluster_;
  std::string topic_;
  std::span<const input_line> input_;
  std::size_t produced_ = 0;
};

}  // namespace demo

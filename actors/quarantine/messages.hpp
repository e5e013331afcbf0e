// How to start the isolation arbiter, and the messages that it takes.
#pragma once

#include <cstddef>
#include <memory>
#include <variant>

#include "core/messages/addresses.hpp"
#include "core/offsets/evidence.hpp"

namespace troupe::core {

struct partition_arrived {
  partition_address partition;
  std::size_t route;
  doubts inherited;
};
/// From the dispatcher: the partition's actor has exited, and its calls have ended or are abandoned.
struct partition_left {
  partition_address partition;
};
struct calls_ended {
  partition_address partition;
};
/// The partition has suspects that must run while nothing else does.
struct isolation_wanted {
  partition_address partition;
};
struct isolation_ended {};
/// A record of the partition is finished, and is no dead letter or retry copy.
struct record_succeeded {
  partition_address partition;
};

struct arbiter_message : std::variant<partition_arrived, partition_left, calls_ended, isolation_wanted, isolation_ended,
                                      record_succeeded> {
  using variant::variant;
};

/// For `registered::isolation_arbiter`.
std::unique_ptr<actor> make_isolation_arbiter();

}  // namespace troupe::core

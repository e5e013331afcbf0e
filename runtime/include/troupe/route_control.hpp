// Pauses, rate limits and the way past a stuck record, from code.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <troupe/detail/pinned.hpp>
#include <troupe/options.hpp>
#include <troupe/record.hpp>
#include <utility>

namespace troupe {

namespace detail {

/// One call of a `route_control`.
struct route_command {
  enum class kind : std::uint8_t { pause, resume, limit, dead_letter, blame, wake };

  kind what;
  std::string topic;
  std::optional<std::int32_t> partition{};
  rate_limit rate{};
  std::int64_t offset = 0;

  /// Whether it acts on records that are stuck now, and leaves nothing to keep.
  [[nodiscard]] bool is_about_records() const {
    return what == kind::dead_letter || what == kind::blame || what == kind::wake;
  }
};

}  // namespace detail

/// Steers the routes of a `consumer` or a test harness, before the start or after it. A route is named by any of its
/// topics, by its pattern, or by its entities' name. Any thread may call these, a handler's too. They return at once,
/// hold for this process through rebalances and restarts of its actors, and throw `std::invalid_argument` if there is
/// no such route. Before a `consumer` starts, its start reports that mistake instead.
class route_control : private detail::pinned {
 public:
  /// The route starts no more calls. Those that are running go on.
  void pause(std::string topic) { steer({command_kind::pause, std::move(topic)}); }
  /// Ends the route's pause, or its halt at the dead-letter cap. Paused partitions stay so.
  void resume(std::string topic) { steer({command_kind::resume, std::move(topic)}); }

  /// No more calls start for this partition, whether it is assigned now or later.
  void pause(std::string topic, std::int32_t partition) { steer({command_kind::pause, std::move(topic), partition}); }
  /// Ends the partition's pause.
  void resume(std::string topic, std::int32_t partition) { steer({command_kind::resume, std::move(topic), partition}); }

  /// Replaces the route's rate limit. `{}` lifts it.
  void set_rate_limit(std::string topic, rate_limit rate) { steer({command_kind::limit, std::move(topic), {}, rate}); }

  /// Sends a stuck record to its dead-letter topic, whatever the route's policy. It must be among a partition's `stuck`
  /// in the snapshot, its `oldest` or a parked lane's `head`, with `can_dead_letter`; otherwise it stays. A running
  /// call is asked to stop first, and then counts only if it returns `done`. The log and the snapshot show the result.
  void send_to_dead_letters(std::string topic, std::int32_t partition, std::int64_t offset) {
    steer({command_kind::dead_letter, std::move(topic), partition, {}, offset});
  }

  /// Tries a record that waits for a retry now, such as a parked lane's `head`. It also ends, in this process,
  /// any wait that `unavailable` has asked of the whole route.
  void wake(std::string topic, std::int32_t partition, std::int64_t offset) {
    steer({command_kind::wake, std::move(topic), partition, {}, offset});
  }

  /// Says that a route's `suspects` are bad records, and that there is no outage. The records and sink items that it
  /// holds now then use their attempts with no proof, so those that still fail are given up. Without suspects it does
  /// nothing.
  void blame_suspects(std::string topic) { steer({command_kind::blame, std::move(topic)}); }

 private:
  using command_kind = detail::route_command::kind;

  virtual void steer(detail::route_command order) = 0;
};

}  // namespace troupe

// What the brokers will say to an output, as far as that can be told before it is sent.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <string>

#include "core/attempt/packed_output.hpp"
#include "core/base/time.hpp"

namespace troupe::core {

/// For a topic whose limit is not known. It is Java's default batch size, so no topic in use takes less.
inline constexpr std::size_t cautious_batch_size = 16'384;

/// The settings by which a topic refuses a record.
struct topic_limits {
  std::size_t bytes = SIZE_MAX;                                                ///< `max.message.bytes`
  bool needs_key = false;                                                      ///< It is compacted.
  std::chrono::milliseconds in_the_past = std::chrono::milliseconds::max();    ///< How far a timestamp may lie.
  std::chrono::milliseconds in_the_future = std::chrono::milliseconds::max();  ///< Likewise.
};

/// What becomes of an output.
enum class forecast : std::uint8_t {
  taken,
  doubtful,  ///< Only a broker can tell. A refusal would fail its whole batch, so it must not share one.
  lacks_key,
  too_old,
  too_new,
};

/// The cause and the fix, if the output is refused.
std::optional<std::string> refusal_in(forecast fate, std::string_view topic);

/// The limits of the topics that a consumer writes. Producers fill it in, and any thread may ask it.
class topic_rules {
 public:
  /// A limit that was read longer ago may have been lifted, so it refuses nothing.
  static constexpr std::chrono::seconds lifetime{10};

  explicit topic_rules(std::function<wall_time()> clock) : clock_{std::move(clock)} {}

  /// `limits` is nothing if they cannot be read. The topic is then known only by what it takes.
  void learn(const std::string& topic, const std::optional<topic_limits>& limits);
  /// A broker has taken this doubtful record.
  void note_taken(const packed_output& record);
  [[nodiscard]] forecast foresee(const packed_output& record) const;

 private:
  struct known {
    topic_limits limits{cautious_batch_size, true};
    std::optional<wall_time> read_at{};
  };

  std::function<wall_time()> clock_;
  mutable std::mutex mutex_;
  absl::flat_hash_map<std::string, known> topics_;
};

}  // namespace troupe::core

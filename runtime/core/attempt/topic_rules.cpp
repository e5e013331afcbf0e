#include "core/attempt/topic_rules.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace troupe::core {
namespace {

// The brokers have clocks of their own, and look at a record later.
constexpr std::chrono::seconds clock_error{30};

forecast by_age(std::chrono::milliseconds age, const topic_limits& limits) {
  if (age - clock_error > limits.in_the_past) return forecast::too_old;
  if (age + clock_error < -limits.in_the_future) return forecast::too_new;
  const bool is_close = age + clock_error > limits.in_the_past || age < -limits.in_the_future + clock_error;
  return is_close ? forecast::doubtful : forecast::taken;
}

}  // namespace

std::optional<std::string> refusal_in(forecast fate, std::string_view topic) {
  if (fate == forecast::taken || fate == forecast::doubtful) return std::nullopt;
  return fmt::format("cannot emit to {}: {}", topic,
                     fate == forecast::lacks_key ? "it is compacted, and so refuses a null key; give the output a key"
                     : fate == forecast::too_old
                         ? "the timestamp is too old; leave it out, or raise message.timestamp.before.max.ms"
                         : "the timestamp is too far ahead; correct it, or raise message.timestamp.after.max.ms");
}

void topic_rules::learn(const std::string& topic, const std::optional<topic_limits>& limits) {
  const std::lock_guard lock{mutex_};
  known& own = topics_[topic];
  if (limits) own = {*limits, clock_()};
}

void topic_rules::note_taken(const packed_output& record) {
  const std::lock_guard lock{mutex_};
  known& own = topics_[std::string{record.topic()}];
  if (own.read_at) return;
  own.limits.bytes = std::max(own.limits.bytes, record.wire_size());
  own.limits.needs_key = own.limits.needs_key && record.key();
}

// A record that is too large may still fit once it is compressed.
forecast topic_rules::foresee(const packed_output& record) const {
  const std::lock_guard lock{mutex_};
  const auto found = topics_.find(absl::string_view{record.topic().data(), record.topic().size()});
  if (found == topics_.end()) return forecast::doubtful;
  const auto& [limits, read_at] = found->second;

  forecast fate = forecast::taken;
  if (!record.key() && limits.needs_key) {
    fate = forecast::lacks_key;
  } else if (record.time() > timestamp{}) {
    fate = by_age(std::chrono::floor<std::chrono::milliseconds>(clock_()) - *record.time(), limits);
  }
  if (fate == forecast::taken) return record.wire_size() > limits.bytes ? forecast::doubtful : fate;
  return read_at && clock_() < *read_at + lifetime ? fate : forecast::doubtful;
}

}  // namespace troupe::core

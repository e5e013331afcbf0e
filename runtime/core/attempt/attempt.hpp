// How one call into the user's code ended. Exceptions become values here and nowhere else.
#pragma once

#include <absl/container/inlined_vector.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <troupe/detail/block_cache.hpp>
#include <troupe/detail/specs.hpp>
#include <variant>

#include "core/attempt/packed_output.hpp"
#include "core/formats/entity_formats.hpp"

namespace troupe::core {

/// One item for a sink of the user's.
struct sink_item {
  std::shared_ptr<const void> value;
  std::uint32_t sink;  ///< Its index in the plan.
  std::uint32_t cost;  ///< What the budget charges for it.
};

/// All that most successes have made: nothing, one output or one item.
using sole_effect = std::variant<std::monostate, packed_output, sink_item>;

/// Keys in the store, each once, and their values. Nothing is an erase.
using state_writes = absl::InlinedVector<std::pair<std::string, std::optional<std::string>>, 1>;

/// What an attempt wants written. It is released only if the attempt counts.
struct effects {
  output_list outputs;
  absl::InlinedVector<sink_item, 1> items;
  state_writes writes;
  std::string outbox_id;   ///< The inbox keeps the outputs under this id, if there is one.
  bool duplicate = false;  ///< The inbox had seen the record, so the handler was not called.
  census population{};     ///< How the writes change it.
};

/// What a call means for its record or batch.
enum class verdict : std::uint8_t {
  done,
  retry,
  reject,
  unavailable,
  not_run,  ///< It never started, or it was asked to stop: it runs again and uses no attempt.
  split,    ///< Its batch failed as a whole: it runs again in a smaller one, and uses no attempt.
};

/// What a call means for its actor.
enum class aftermath : std::uint8_t { goes_on, replaced, escalates };

/// Why a call failed.
struct failure {
  std::string type{};  ///< The exception's class, or the name of the outcome.
  std::string text{};  ///< At most `longest_error_text` bytes.

  /// Both, for a log line.
  [[nodiscard]] std::string describe() const;
};

/// Longer error texts are cut.
inline constexpr std::size_t longest_error_text = 1'024;

/// Describes the exception that is being handled. Call it in the `catch` block.
failure current_failure();

/// A state store could not be read. No rule of the user's applies to it: the record runs again once its partition
/// has opened the store anew.
class state_unavailable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The end of one call.
struct attempt {
  verdict what = verdict::done;
  aftermath actor = aftermath::goes_on;
  failure why{};
  std::optional<std::chrono::milliseconds> after{};
  effects made{};
  bool unproven = false;   ///< Nothing says who is at fault: see `blame`. A missed deadline is such a failure too.
  bool lane_only = false;  ///< What is `unavailable` concerns no other lane, whatever the route's policy.

  /// A handler's thread makes it, and an actor destroys it.
  static void* operator new(std::size_t /*size*/) { return detail::block_allocator<attempt>::allocate(1); }
  static void operator delete(void* block) { detail::give_block(block, sizeof(attempt)); }
};

/// For a call that returned; `answer` is null if it returns nothing. After a stop request only an explicit `done`
/// counts.
attempt judge_answer(const outcome* answer, bool asked_to_stop);

/// For a call that threw. Call it in the `catch` block.
attempt judge_exception(const errors& rules, bool asked_to_stop);

/// The `failure::type` of a missed deadline.
inline constexpr const char* overdue_type = "troupe::deadline";

/// The `failure::type` of an output that a broker has refused, as if `emit` had thrown.
inline constexpr const char* invalid_output_type = "troupe::invalid_output";

/// For a call that passed its deadline.
attempt judge_overdue(std::chrono::milliseconds deadline);

/// For a completion that was destroyed unfinished.
attempt judge_dropped();

/// Work for an instance of the user's class.
class call : public detail::pinned {
 public:
  /// Runs on a thread of its own, once. What the user's code throws is in the result.
  virtual attempt run(detail::instance& actor, const std::stop_token& stop) = 0;
};

}  // namespace troupe::core

#include "core/blame.hpp"

#include <fmt/core.h>

#include "core/attempt.hpp"
#include "core/ports.hpp"

namespace troupe::core {
namespace {

// A retry topic may hold any number of copies when an outage begins, and there may be no other traffic to show it.
constexpr int most_copies_in_a_row = 20;

}  // namespace

// What was proven of a lane, or before a retry topic, holds only while no other record fails unexplained.
bool blame::proves(call began, const failure& why, proof& known) {
  const error_class thrown = class_of(why.type);
  if (known.first_failure > 0 && began.refuted >= known.first_failure) {
    known.bad_for = thrown;
    return true;
  }
  if (known.bad_for != thrown || first_failure_ > 0) return false;
  if (!known.is_copy) return true;
  ++failures_;  // So that the next success is noticed.
  return ++copies_ <= most_copies_in_a_row;
}

bool blame::charges(const unproven& failed, proof& known, turn& t) {
  ++failures_;
  if (known.first_failure == 0) known.first_failure = failures_;
  if (first_failure_ == 0) {
    first_failure_ = failures_;
    patience_ends_ = next_release_ = later(t.now, failed.patience);
  }
  failing_.insert(failed.record);

  if (!failed.in_outage && std::ssize(failing_) <= most_without_proof && let_go_ < most_without_proof) {
    if (failed.is_last) let_go(failed.record, known);
    return true;
  }
  some_wait_ = true;
  if (t.now < next_release_) return false;
  if (!failed.is_last) return true;
  let_go(failed.record, known);
  let_go_ = most_without_proof;
  next_release_ = later(t.now, failed.patience);
  const std::string text = fmt::format(
      "{}: no call has succeeded for {} or more, so one more record is given up and the rest wait: {}. If this is an "
      "outage, mend it. If the records are bad, send them to dead letters from the status page",
      name_, readable(failed.patience), failed.why.describe());
  t.send(ports::audience, log_line{log_level::error, text, "lost patience of " + name_});
  return true;
}

void blame::forget(actor_id partition) {
  absl::erase_if(failing_, [partition](const record_id& each) { return each.first == partition; });
}

// A call that began before the first failure may have ended before an outage did begin.
void blame::refute(std::uint64_t failures) {
  refuted_ = failures;
  if (failures < first_failure_) return;
  first_failure_ = 0;
  failing_.clear();
  copies_ = let_go_ = 0;
  some_wait_ = false;
  patience_ends_ = next_release_ = never;
}

void blame::let_go(record_id record, proof& known) {
  ++let_go_;
  known.blamed = true;
  forget(record);
}

}  // namespace troupe::core

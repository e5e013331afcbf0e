#include "core/attempt/blame.hpp"

#include <fmt/core.h>

#include <limits>

#include "core/attempt/attempt.hpp"
#include "core/messages/ports.hpp"

namespace troupe::core {
namespace {

// A retry topic may hold any number of copies when an outage begins, and there may be no other traffic to show it.
constexpr int most_copies_in_a_row = 20;
// Failures that no success has followed for so long were probably an outage.
constexpr std::chrono::seconds shortest_outage{1};
constexpr std::int64_t first_credit = 10;

}  // namespace

bool blame::needs_proof(const attempt& failed, const proof& known, const breaker_policy& policy) {
  return failed.unproven && !known.blamed && policy.patience.count() > 0;
}

// Weak evidence holds only while no other record fails unexplained. A dependency may come back and fall over again.
bool blame::proves(call began, const failure& why, proof& known) {
  const error_class thrown = class_of(why.type);
  const bool has_failed_again = known.first_failure > 0 && began.refuted >= known.first_failure;
  const auto is_credible = [&] { return !last_call_failed_ && (known.bad_for == thrown || credit_-- > 0); };
  if (has_failed_again && (known.first_failure > last_in_outage_ || is_credible())) {
    known.bad_for = thrown;
    return true;
  }
  if (known.bad_for != thrown) return false;
  if (!known.is_copy) return !last_call_failed_;
  ++failures_;  // So that the next success is noticed.
  return failing_.empty() && ++copies_ <= most_copies_in_a_row;
}

bool blame::charges(const unproven& failed, proof& known, turn& t) {
  ++failures_;
  if (known.first_failure == 0) known.first_failure = failures_;
  if (first_failure_ == 0) {
    first_failure_ = failures_;
    failing_since_ = t.now;
    patience_ends_ = next_release_ = later(t.now, failed.patience);
  }
  last_call_failed_ = true;
  if (failed.in_outage || t.now - failing_since_ >= shortest_outage) {
    last_in_outage_ = failures_;
    credit_ = first_credit;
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
  t.send(ports::monitor, log_line{log_level::error, text, "lost patience of " + name_});
  return true;
}

void blame::forget(actor_id partition) {
  absl::erase_if(failing_, [partition](const record_id& each) { return each.first == partition; });
}

// A call that began before the first failure may have ended before an outage did begin.
void blame::refute(std::uint64_t failures) {
  refuted_ = failures;
  if (failures >= first_failure_) start_afresh();
}

// Their copies in retry topics are as bad as they are.
void blame::forget_all() {
  start_afresh();
  last_call_failed_ = false;
  copies_ = std::numeric_limits<int>::min();
  ++failures_;  // So that the next success is noticed.
}

void blame::start_afresh() {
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

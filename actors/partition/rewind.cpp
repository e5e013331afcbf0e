#include "actors/partition/rewind.hpp"

#include <fmt/core.h>

#include <utility>

#include "actors/director/messages.hpp"

namespace troupe::core {
namespace {

constexpr backoff after_setback{std::chrono::milliseconds{200}, std::chrono::seconds{30}};

}  // namespace

rewind::rewind(partition_context& own, carryover carried) : own_{own}, carried_{std::move(carried)} {
  carried_.unwritable.clear();
  carried_.repeats_parked = false;
  for (const auto& [offset, past] : carried_.attempts) {
    own_.records.recall(offset, past);
    if (past.refusal) own_.records.bar(offset);
  }
}

void rewind::start(turn& t) {
  if (carried_.suspected) not_before_ = later(t.now, backoff_after(carried_.setbacks, after_setback, t.chance()));
}

const past_attempts* rewind::refused(slot which) {
  const auto found = carried_.attempts.find(own_.offset_of(which));
  if (found == carried_.attempts.end() || !found->second.refusal) return nullptr;
  found->second.lane = own_.records.records()[which].lane;
  return &found->second;
}

// After the rewind, the record that made such an output does not run. If the store has it, only the output is given up.
void rewind::on(const transaction_ended& ended, turn& t) {
  const route_options& options = own_.route.options();
  for (const auto& [index, offset, why] : ended.unwritable) {
    if (options.on_exhausted == on_exhausted::stop) {
      return t.send(registered::director, shut_down{fmt::format("{}: {}", to_string(*own_.source, offset), why.text)});
    }
    if (!own_.route.has_state() || options.state.home != state_home::store) {
      carried_.attempts[offset].refusal = why;
    } else if (options.on_exhausted == on_exhausted::dead_letter) {
      carried_.unwritable[index] = why;
    } else {
      return;
    }
    carried_.setbacks = 0;  // The next try is not the same again.
  }
}

bool rewind::advance(pending_effects& pending, bool thorough, turn& t) {
  const offset_tracker& offsets = own_.records.offsets();
  if (t.now >= not_before_) not_before_ = {};
  if (const std::optional<progress> durable = pending.take_success()) get_past(*durable);
  if (thorough && pending.bytes() == 0 && own_.records.finished_count() > 0 && !is_under_way_) {
    get_past(offsets.snapshot().value_or(progress{}));
  }
  const std::optional<pending_effects::setback> setback = pending.reason_to_rewind();
  if (!setback || std::exchange(is_under_way_, true)) return false;

  // Some refusals name no record, such as that of a forbidden topic. Then only their repeating tells.
  carried_.suspected = ++carried_.setbacks > 1 || setback->own_fault;
  carried_.unproven = offsets.snapshot().value_or(progress{});
  const std::string text =
      fmt::format("{}: goes back to its last commit, because {}", to_string(*own_.source), setback->why);
  if (carried_.suspected) carried_.why = text;
  t.send(ports::monitor, log_line{setback->own_fault ? log_level::error : log_level::warning, text,
                                  setback->own_fault ? "refused steps" : "aborted transactions", lines_of_one_kind});
  return true;
}

void rewind::get_past(const progress& durable) {
  std::erase_if(carried_.attempts, [&](const auto& entry) { return durable.covers(entry.first, entry.second.lane); });
  if (durable.includes(carried_.unproven)) carried_ = {std::move(carried_.attempts)};
}

// A rewind is no unclean end, though the commit that the next actor reads says so.
carryover rewind::carry_over(evidence known) const {
  known.open = false;
  known.window.reset();
  carryover left = carried_;
  left.marks = std::move(known);
  return left;
}

}  // namespace troupe::core

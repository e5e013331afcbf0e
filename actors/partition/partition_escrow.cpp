// How a partition's effects leave it: at once, or through its pending effects, which may make it rewind.
#include <fmt/core.h>

#include "actors/partition/partition.hpp"
#include "core/attempt/outputs.hpp"

namespace troupe::core {
namespace {

constexpr backoff after_setback{std::chrono::milliseconds{200}, std::chrono::seconds{30}};

}  // namespace

void partition::release(slot which, effects made) {
  duplicates_ += made.duplicate ? 1 : 0;
  for (output& each : made.outputs) release(which, std::move(each), output_kind::emitted);
  for (sink_item& each : made.items) {
    const receipt origin = expect_output(which, static_cast<std::int64_t>(each.size), item_round_);
    unsent_items_[plan_->find_sink(each.sink)->queue].items.emplace_back(origin, std::move(each.value));
  }
  if (!made.writes.empty()) pending_->hold(which, std::move(made.writes));
  if (made.outbox_id.empty()) return;
  if (pending_) return pending_->hold(which, std::move(made.outbox_id));
  outboxes_[which] = std::move(made.outbox_id);
}

void partition::release(slot which, output made, output_kind kind) {
  const std::int64_t cost = cost_of(made);
  if (!pending_) return unsent_outputs_.push_back({expect_output(which, cost), std::move(made), kind});
  const record_data& origin = mailbox_.records()[which];
  pending_->hold(which, {{which, origin.offset, origin.lane, cost}, std::move(made), kind});
}

void partition::on_finished(slot which) {
  if (pending_) return pending_->finish(which);
  if (auto delivered = outboxes_.extract(which)) delivered_outboxes_.push_back(std::move(delivered.mapped()));
}

// After the rewind, the record that made such an output does not run. If the store has it, only the output is given up.
void partition::on(const transaction_ended& ended, turn& t) {
  pending_->on(ended, t);
  const route_options& options = route_.options();
  for (const auto& [index, offset, why] : ended.unwritable) {
    if (options.on_exhausted == on_exhausted::stop) {
      return t.send(registered::director, shut_down{fmt::format("{}: {}", to_string(*source_, offset), why.text)});
    }
    if (!route_.has_state() || options.state.home != state_home::store) {
      carried_.attempts[offset].refusal = why;
    } else if (options.on_exhausted == on_exhausted::dead_letter) {
      carried_.unwritable[index] = why;
    } else {
      return;
    }
    carried_.setbacks = 0;  // The next try is not the same again.
  }
}

void partition::on(const state_written& written, turn& t) { pending_->on(written, t); }

// Closing a store may block.
void partition::on_end(turn& t) {
  publish(t);
  t.send(ports::monitor, partition_published{{t.self}, std::nullopt});
  if (!environment_->state) return;
  t.send(ports::threads, job{[state = environment_->state] {
           state->close();
           return attempt{};
         }});
}

void partition::begin_after_setback(turn& t) {
  if (carried_.suspected) not_before_ = later(t.now, backoff_after(carried_.setbacks, after_setback, t.chance()));
}

void partition::advance_pending(turn& t) {
  if (t.now >= not_before_) not_before_ = {};
  if (const std::optional<progress> durable = pending_->take_success()) get_past(*durable);
  // Records with no effects need no step to prove them.
  if (t.now >= next_publication_ && pending_->bytes() == 0 && mailbox_.finished_count() > 0 && !rewinding_) {
    get_past(mailbox_.offsets().snapshot().value_or(progress{}));
  }
  const std::optional<pending_effects::setback> setback = pending_->spoiled();
  if (!setback) {
    if (t.now < not_before_) return;  // A store's outbox would be refused again too.
    const bool hurry =
        phase_ != phase::running || pending_->waiting_bytes() >= share_.bytes / 4 || must_pass_lock(t.now);
    return pending_->advance(mailbox_.offsets(), hurry, t);
  }
  if (std::exchange(rewinding_, true)) return;

  // Some refusals name no record, such as that of a forbidden topic. Then only their repeating tells.
  carried_.suspected = ++carried_.setbacks > 1 || setback->own_fault;
  carried_.unproven = mailbox_.offsets().snapshot().value_or(progress{});
  const std::string text =
      fmt::format("{}: goes back to its last commit, because {}", to_string(*source_), setback->why);
  if (carried_.suspected) carried_.why = text;
  t.send(ports::monitor, log_line{setback->own_fault ? log_level::error : log_level::warning, text,
                                  setback->own_fault ? "refused steps" : "aborted transactions", lines_of_one_kind});
  // Its calls must end before the same records start again.
  on(drain_order{t.now + plan_->tuning.drain_timeout}, t);
  t.send(route_.dispatcher, interrupt_partition{{t.self}});
}

void partition::get_past(const progress& durable) {
  std::erase_if(carried_.attempts, [&](const auto& entry) { return durable.covers(entry.first); });
  if (durable.includes(carried_.unproven)) carried_ = {std::move(carried_.attempts)};
}

// A rewind is no unclean end, though the commit that the next actor reads says so.
carryover partition::bequest() const {
  carryover left = carried_;
  left.marks = quarantine_.known();
  left.marks->open = false;
  left.marks->window.reset();
  return left;
}

}  // namespace troupe::core

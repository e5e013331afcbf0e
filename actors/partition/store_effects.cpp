#include "actors/partition/store_effects.hpp"

#include "actors/sink/messages.hpp"
#include "core/attempt/outputs.hpp"

namespace troupe::core {
namespace {

constexpr duration save_interval = std::chrono::milliseconds{20};

bool has_other_parking(const offset_tracker& offsets, const progress& saved) {
  if (!saved.parked) return !offsets.parked().empty();
  return saved.parked->lanes.size() != offsets.parked().all().size() || saved.parked->next != offsets.next_unparked();
}

}  // namespace

// Outputs that the last owner left are the first step, alone and with the progress that it saved them with. If this
// member has been expelled, that owner may yet commit them, and only the same progress tells the next one so.
store_effects::store_effects(environment_ptr environment, topic_partition source, partition_start& given)
    : pending_effects{std::move(environment), std::move(source)},
      log_{given.log},
      state_id_{given.loaded.state_id},
      delivered_{given.committed} {
  for (auto& [kind, record] : given.loaded.unsent) {
    const auto refused = given.carried.unwritable.find(open_.outputs.size());
    if (refused != given.carried.unwritable.end() && kind == output_kind::emitted) {
      kind = output_kind::dead_letter;
      record = environment_->dead_letter_for(std::move(record), source_.topic, refused->second);
    }
    packed_output packed{record};
    const std::int64_t cost = cost_of(packed);
    open_.outputs.push_back({{slot::none, 0, 0, cost}, std::move(packed), kind});
    open_.output_bytes += cost;
  }
  output_bytes_held_ = open_.output_bytes;
  const std::optional<progress>& first = given.loaded.resume ? given.loaded.resume : given.committed;
  const bool has_outputs = !open_.outputs.empty();
  if (has_outputs && first) inherited_ = {std::exchange(open_, {}), *first};
  if (!given.committed) return;
  // Committing the progress that outputs are saved with, or will be, would tell the next owner that Kafka has them.
  const bool is_ahead = !first->includes(*given.committed);
  if (is_ahead || (has_outputs && first->finishes_same_as(*given.committed))) delivered_.reset();
}

void store_effects::report(const offset_tracker& /*offsets*/, progress_report& into) {
  asked_ = false;
  const bool carries_outputs = phase_ == phase::delivering && !outputs_.empty();
  into.state = carries_outputs ? saved_ : delivered_;
  if (carries_outputs) into.outputs = std::exchange(outputs_, {});
}

void store_effects::on(const transaction_ended& ended, turn& t) {
  if (end_transaction(ended)) end_step(t);
}

void store_effects::on(const state_written& written, turn& t) {
  if (!end_write(written)) return;
  if (outputs_.empty()) return end_step(t);
  phase_ = phase::delivering;
  behind_ = true;
  if (environment_->plan->tuning.transactions) return;
  unacknowledged_ = outputs_.size();
  t.send(registered::kafka_sink,
         outputs_emitted{{t.self}, std::make_shared<const topic_partition>(source_), std::exchange(outputs_, {})});
}

void store_effects::acknowledge(turn& t) {
  if (--unacknowledged_ == 0) end_step(t);
}

void store_effects::advance(const offset_tracker& offsets, bool hurry, turn& t) {
  const std::optional<std::int64_t> next = offsets.next();
  const bool has_moved = next && (!saved_ || saved_->next != *next || has_other_parking(offsets, *saved_));
  behind_ = behind_ || open_.has_records || has_moved;
  if (auto first = std::exchange(inherited_, std::nullopt)) save(std::move(first->first), std::move(first->second), t);
  if (t.now >= next_wake()) save(std::exchange(open_, {}), offsets.snapshot().value(), t);
  if (hurry && phase_ == phase::delivering && !outputs_.empty()) ask_for_commit(t);
}

std::optional<std::int64_t> store_effects::stuck_at(time_point now) const {
  if (phase_ == phase::idle || now < step_began_ + slow_step) return std::nullopt;
  return (delivered_ ? delivered_ : saved_)->next;
}

void store_effects::save(step own, progress state, turn& t) {
  state.log = log_;
  state.state_id = state_id_;
  saved_ = state;
  store_checkpoint checkpoint{std::move(state)};
  for (const pending_output& each : own.outputs) checkpoint.unsent.emplace_back(each.kind, each.record.unpack());
  has_effects_ = !own.outputs.empty() || !own.writes.empty();
  outputs_ = std::exchange(own.outputs, {});
  output_bytes_ = own.output_bytes;
  phase_ = phase::saving;
  behind_ = false;
  next_save_ = t.now + save_interval;
  begin_write(std::move(own), pack(checkpoint), t);
}

void store_effects::end_step(turn& t) {
  if (!delivered_) ask_for_commit(t);  // No record starts before the first.
  phase_ = phase::idle;
  delivered_ = saved_;
  if (has_effects_) success_ = saved_;
  output_bytes_held_ -= std::exchange(output_bytes_, 0);
}

}  // namespace troupe::core

#include "actors/partition/effect_router.hpp"

#include <algorithm>
#include <utility>

#include "actors/inbox/messages.hpp"
#include "actors/partition/quarantine.hpp"
#include "core/attempt/outputs.hpp"

namespace troupe::core {

effect_router::effect_router(partition_context& own, partition_start& given)
    : own_{own},
      pending_{pending_effects::make(own.environment, *own.source, given)},
      unsent_items_(own.plan.sinks.size()) {
  if (pending_ || own_.route.has_inbox()) own_.records.on_finish([this](slot which) { on_finished(which); });
  if (pending_) own_.records.keep_exact();
}

void effect_router::add(slot which, effects&& made) {
  duplicates_ += made.duplicate ? 1 : 0;
  for (packed_output& each : made.outputs) add(which, std::move(each), output_kind::emitted);
  for (sink_item& each : made.items) add_item(which, std::move(each));
  if (!made.writes.empty()) pending_->hold(which, std::move(made.writes));
  if (made.population != census{}) pending_->hold(which, made.population);
  if (made.outbox_id.empty()) return;
  if (pending_) return pending_->hold(which, std::move(made.outbox_id));
  outboxes_[which] = std::move(made.outbox_id);
}

void effect_router::add_item(slot which, sink_item made) {
  item_run& unsent = unsent_items_[made.sink];
  unsent.receipts.push_back(expect(which, made.cost, item_round_));
  unsent.values.push_back(std::move(made.value));
}

void effect_router::add(slot which, packed_output made, output_kind kind) {
  const std::int64_t cost = cost_of(made);
  if (!pending_) return unsent_outputs_.push_back({expect(which, cost), std::move(made), kind});
  const record_data& origin = own_.records.records()[which];
  pending_->hold(which, {{which, origin.offset, origin.lane, cost}, std::move(made), kind});
}

void effect_router::replace(const receipt& refused, packed_output letter) {
  unsent_outputs_.push_back({refused, std::move(letter), output_kind::dead_letter});
}

receipt effect_router::expect(slot which, std::int64_t cost, std::uint32_t item_round) {
  own_.records.expect_output(which);
  unwritten_items_ += item_round == item_round_ ? 1 : 0;
  sent_bytes_ += cost;
  const record_data& origin = own_.records.records()[which];
  return {which, origin.offset, origin.lane, cost, item_round};
}

void effect_router::acknowledge(const receipt& written) {
  sent_bytes_ -= written.cost;
  unwritten_items_ -= written.item_round == item_round_ ? 1 : 0;
  own_.records.acknowledge(written.record);
}

void effect_router::on(const outputs_written& written, turn& t) {
  for (std::size_t index = 0; const receipt& each : written.receipts) {
    if (const std::size_t soon = index++ + mailbox::look_ahead; soon < written.receipts.size() && !pending_) {
      own_.records.warm_up(written.receipts[soon].record);
    }
    each.record == slot::none ? pending_->acknowledge(t) : acknowledge(each);
  }
}

void effect_router::on_finished(slot which) {
  if (pending_) return pending_->finish(which);
  if (auto delivered = outboxes_.extract(which)) delivered_outboxes_.push_back(std::move(delivered.mapped()));
}

void effect_router::send(turn& t) {
  if (!unsent_outputs_.empty()) {
    t.send(registered::kafka_sink, outputs_emitted{{t.self}, own_.source, std::exchange(unsent_outputs_, {})});
  }
  if (!delivered_outboxes_.empty()) {
    t.send(own_.route.keeper, outboxes_delivered{std::exchange(delivered_outboxes_, {})});
  }
  for (std::size_t sink = 0; sink < unsent_items_.size(); ++sink) {
    if (unsent_items_[sink].values.empty()) continue;
    const address<sink_queue_message> queue = own_.plan.sinks[sink].queue;
    t.send(queue, items_sent{{t.self}, &own_.route, std::exchange(unsent_items_[sink], {})});
    lingering_sinks_[queue] = false;
  }
}

void effect_router::hurry_sinks(urgency hurry, turn& t) {
  if (hurry == urgency::someone_waits) {
    for (const auto& [queue, told] : std::exchange(lingering_sinks_, {})) t.send(queue, flush_items{});
  } else if (hurry == urgency::out_of_credit) {
    for (auto& [queue, told] : lingering_sinks_) {
      if (!std::exchange(told, true)) t.send(queue, out_of_credit{{t.self}});
    }
  }
}

bool effect_router::gives_up_on_items(bool someone_waits, time_point now) {
  const bool are_overdue = now >= items_deadline_ && unwritten_items_ > 0;
  if (are_overdue) {
    ++item_round_;
    unwritten_items_ = 0;
  }
  items_deadline_ =
      someone_waits && unwritten_items_ > 0 ? std::min(items_deadline_, now + time_for_stragglers) : never;
  return are_overdue;
}

}  // namespace troupe::core

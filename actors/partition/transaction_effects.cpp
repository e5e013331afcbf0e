#include "actors/partition/transaction_effects.hpp"

#include "actors/inbox/messages.hpp"
#include "actors/timer_keeper/messages.hpp"
#include "core/base/invariant.hpp"

namespace troupe::core {

transaction_effects::transaction_effects(environment_ptr environment, topic_partition source,
                                         const partition_start& given)
    : pending_effects{std::move(environment), std::move(source)},
      tier_{environment_->plan->tier_of(source_.topic)},
      log_{given.log},
      checkpoint_{given.loaded.state_id} {
  population_ = given.loaded.population;
  if (given.loaded.progress_is_stale) write_progress_anyway();
}

void transaction_effects::write_progress_anyway() {
  open_.writes[progress_key(std::nullopt)];
  ++write_bytes_;
  ++open_.write_bytes;
}

void transaction_effects::report(const offset_tracker& offsets, progress_report& into) {
  invariant(!sent_progress_, "a partition is in one transaction at a time");
  asked_ = false;
  into.state = offsets.snapshot();
  if (!into.state) return;
  if (environment_->state) into.state->state_id = checkpoint_.topic_id;
  // A source has no other state. And only a step with effects hears of its commit, which a mailbox's purge needs.
  const bool keeps_progress = (environment_->route.entity || environment_->route.is_source) && !tier_;
  if (keeps_progress && std::exchange(open_.has_records, false) && open_.writes.empty()) write_progress_anyway();
  if (open_.outputs.empty() && open_.writes.empty()) return;
  sent_ = std::exchange(open_, {});
  sent_progress_ = into.state;
  into.outputs = std::exchange(sent_.outputs, {});
  if (sent_.writes.empty()) return;
  into.state->log = log_;
  const std::optional<int> tier = tier_ ? std::optional{tier_->number} : std::nullopt;
  sent_.writes[progress_key(tier)].value = pack(*into.state);
  if (sent_.population != census{}) sent_.writes[census_key(tier)].value = pack(population_ += sent_.population);
  const std::string changelog = environment_->plan->own_topics.changelog(tier_ ? tier_->source : source_.topic);
  output_packer packer;
  for (const auto& [key, last] : sent_.writes) {
    into.outputs.push_back(
        {{}, packer.pack(output{changelog, key, last.value, {}, source_.partition}), output_kind::changelog});
  }
}

void transaction_effects::on(const transaction_ended& ended, turn& t) {
  if (!end_transaction(ended)) return;
  success_ = std::exchange(sent_progress_, std::nullopt);
  if (environment_->route.entity && !tier_ && success_) {
    t.send(environment_->route.timer_keeper, mailbox_committed{source_, success_->next});
  }
  output_bytes_held_ -= std::exchange(sent_.output_bytes, 0);
  if (!sent_.outbox_ids.empty())
    t.send(environment_->route.keeper, outboxes_delivered{std::exchange(sent_.outbox_ids, {})});
  if (sent_.writes.empty()) return;
  checkpoint_.next = ended.changelog_end;
  checkpoint_.written = std::chrono::floor<std::chrono::milliseconds>(t.wall);
  unstored_.take_from(sent_);
}

void transaction_effects::advance(const offset_tracker& /*offsets*/, bool hurry, turn& t) {
  if (!writing() && !unstored_.writes.empty()) begin_write(std::exchange(unstored_, {}), pack(checkpoint_), t);
  if (hurry && waiting_bytes() > 0) ask_for_commit(t);
}

}  // namespace troupe::core

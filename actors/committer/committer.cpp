#include "actors/committer/committer.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "actors/coordinator/messages.hpp"
#include "actors/director/messages.hpp"
#include "actors/dispatcher/messages.hpp"
#include "actors/group_member/messages.hpp"
#include "core/messages/ports.hpp"

namespace troupe::core {
namespace {

// The wait between tries of a commit that a handover or a partition is waiting for.
constexpr duration urgent_retry = std::chrono::milliseconds{100};
// Transactions are frequent and not free, so one that only renews the lease is left out this long.
constexpr duration longest_silence = std::chrono::seconds{1};

}  // namespace

time_point committer::next_wake() const {
  return std::min({phase_ == phase::resting ? next_round_ : never, demand_ ? demand_->deadline : never,
                   lease_held_ ? lease_end() : never});
}

void committer::on_start(turn& t) {
  proven_at_ = t.now;
  t.send(ports::monitor, commits_published{lease_held_, false});
  announce_ready(t);
}

void committer::on_message(const message& mail, turn& t) {
  open<committer_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void committer::on_exit(const actor_exited& gone, turn& /*t*/) {
  partitions_.erase({gone.who});
  unreported_.erase({gone.who});
}

// With several scheduler threads, the partition's own request for a commit may have come first.
void committer::on(track_partition added, turn& t) {
  if (plan_->tuning.scheduler_threads > 1) next_round_ = t.now;
  partitions_[added.partition] = {std::move(added.source), added.log};
  t.watch(added.partition.id);
}

void committer::on(progress_report report, turn& /*t*/) {
  if (unreported_.erase(report.partition) == 0) return;
  tracked& known = partitions_.at(report.partition);
  known.state = std::move(report.state);
  known.revision_to_confirm = report.revision_to_confirm;
  known.outputs = std::move(report.outputs);
  known.needs_own_transaction = report.needs_own_transaction;
}

void committer::on(commit_wanted /*unused*/, turn& t) { next_round_ = t.now; }

void committer::on(end_uncleanly /*unused*/, turn& /*t*/) { ends_uncleanly_ = true; }

void committer::on(commit_now order, turn& t) {
  demand_ = {order.deadline};
  next_round_ = t.now;
}

void committer::on(const commit_answered& answer, turn& t) {
  if (phase_ != phase::committing || answer.commit_id != commit_id_) return;
  if (answer.proves_membership) proven_at_ = std::max(proven_at_, sent_at_);
  last_error_ = answer.error;
  if (!answer.error.empty()) t.send(ports::monitor, commits_published{lease_held_, true});
  if (answer.metadata_too_large) shorten_metadata(t);
  confirm(answer, t);
  if (plan_->tuning.transactions) {
    end_transactions(answer, t);
  } else if (!answer.error.empty()) {
    t.send(ports::monitor,
           log_line{log_level::info, "a commit will be sent again: " + answer.error, "commits that were sent again"});
  }
  end_round(answer.error.empty(), t);
}

void committer::on(membership_proven proof, turn& /*t*/) { proven_at_ = std::max(proven_at_, proof.at); }

void committer::advance(turn& t) {
  if (demand_ && t.now >= demand_->deadline) {
    demand_.reset();
    const std::string text =
        fmt::format("the last commit did not succeed in time ({}), so the next owner repeats records",
                    last_error_.empty() ? "no answer" : last_error_);
    t.send(ports::monitor, log_line{log_level::warning, text});
    t.send(registered::coordinator, commit_settled{});
  }
  if (phase_ == phase::resting && t.now >= next_round_) begin_round(t);
  if (phase_ == phase::collecting && unreported_.empty()) commit(t);
  review_lease(t);
}

void committer::begin_round(turn& t) {
  phase_ = phase::collecting;
  next_round_ = t.now + plan_->tuning.commit_interval;
  if (demand_) demand_->in_this_round = true;
  for (const auto& [partition, known] : partitions_) {
    unreported_.insert(partition);
    t.send(partition, progress_wanted{});
  }
}

void committer::commit(turn& t) {
  commit_order order{t.fresh_id(), {}};
  const bool all = renews_all(t.now);
  if (all) renewed_at_ = t.now;
  for (auto& [partition, known] : partitions_) {
    const std::optional<progress> state = std::exchange(known.state, std::nullopt);
    known.awaits_transaction = !known.outputs.empty();
    if (!state || !(all || known.revision_to_confirm || known.awaits_transaction || state != known.last_sent)) continue;
    known.last_sent = state;
    order.entries.push_back({known.source, partition, state->next, metadata_for(*state, known),
                             std::exchange(known.outputs, {}), known.needs_own_transaction, state->leader_epoch});
  }
  // No call starts before its partition's first commit, so the lease needs no proof while none has an offset.
  if (all && order.entries.empty()) proven_at_ = t.now;
  if (order.entries.empty()) return end_round(true, t);
  phase_ = phase::committing;
  commit_id_ = order.commit_id;
  sent_at_ = t.now;
  t.send(ports::poller, std::move(order));
}

std::string committer::metadata_for(progress state, const tracked& partition) const {
  state.log = partition.log;
  // A partition that is left open tells its next owner that this one has crashed.
  state.marks.open = state.marks.open || ends_uncleanly_;
  if (sends_ != metadata::whole) {
    state.finished.clear();
    state.parked.reset();
    state.waits.clear();
  }
  return sends_ == metadata::none ? "" : to_metadata(state);
}

bool committer::renews_all(time_point now) const {
  const duration silence = std::min<duration>(longest_silence, plan_->tuning.lease / 4);
  return !plan_->tuning.transactions || demand_ || now >= renewed_at_ + silence;
}

void committer::shorten_metadata(turn& t) {
  if (plan_->tuning.transactions) {
    return t.send(registered::director,
                  shut_down{"the brokers refuse the commit metadata, which transactions need whole; set "
                            "offset.metadata.max.bytes to 4096 or more"});
  }
  if (sends_ == metadata::none) return;
  sends_ = sends_ == metadata::whole ? metadata::without_ranges : metadata::none;
  const char* cost =
      sends_ == metadata::none ? "quarantine is off" : "a handover may now repeat records that finished out of order";
  const std::string text =
      fmt::format("the brokers refuse the commit metadata, so {}; set offset.metadata.max.bytes to 4096 or more", cost);
  t.send(ports::monitor, log_line{log_level::warning, text});
}

// One partition whose commits fail must not keep the others waiting.
void committer::confirm(const commit_answered& answer, turn& t) {
  const std::set<topic_partition> taken{answer.taken.begin(), answer.taken.end()};
  for (auto& [partition, known] : partitions_) {
    const std::optional<std::uint64_t> revision = std::exchange(known.revision_to_confirm, std::nullopt);
    if (revision && taken.contains(known.source)) {
      t.send(partition, progress_committed{*revision});
    } else if (revision) {
      next_round_ = std::min(next_round_, t.now + urgent_retry);
    }
  }
}

void committer::end_transactions(const commit_answered& answer, turn& t) {
  for (auto& [partition, known] : partitions_) {
    if (!answer.error.empty()) known.last_sent.reset();
    if (!std::exchange(known.awaits_transaction, false)) continue;
    const auto found = answer.transactions.find(known.source);
    const transaction_ended left_out{answer.error.empty() ? "the partition is no longer this member's" : answer.error};
    t.send(partition, found != answer.transactions.end() ? found->second : left_out);
  }
  if (answer.error.empty()) return;
  t.send(ports::monitor, log_line{log_level::info, "a transaction failed: " + answer.error, "failed transactions"});
}

void committer::end_round(bool succeeded, turn& t) {
  phase_ = phase::resting;
  if (!demand_ || !demand_->in_this_round) return;
  if (succeeded) {
    demand_.reset();
    t.send(registered::coordinator, commit_settled{});
  } else {
    next_round_ = std::min(next_round_, t.now + urgent_retry);
  }
}

time_point committer::lease_end() const { return partitions_.empty() ? never : proven_at_ + plan_->tuning.lease; }

void committer::review_lease(turn& t) {
  const bool held = t.now < lease_end();
  if (held == std::exchange(lease_held_, held)) return;
  for (const route_plan& route : plan_->routes) t.send(route.dispatcher, lease_changed{held});
  t.send(ports::monitor, commits_published{held, false});
  if (partitions_.empty()) return;
  t.send(ports::monitor,
         held ? log_line{log_level::info, "the group answers again, so handlers go on"}
              : log_line{log_level::warning,
                         fmt::format("no commit has succeeded for {}, so another member may own these partitions; "
                                     "handlers wait until the group answers",
                                     readable(plan_->tuning.lease))});
}

std::unique_ptr<actor> make_committer(plan_ptr plan) { return std::make_unique<committer>(std::move(plan)); }

}  // namespace troupe::core

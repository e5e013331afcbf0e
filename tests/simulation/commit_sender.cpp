#include "simulation/commit_sender.hpp"

#include <utility>

namespace troupe::seeded {

commit_sender::commit_sender(const surroundings& outside, machine& host, process_history& history,
                             std::string transactional_id, std::function<void()> on_answer)
    : outside_{outside},
      machine_{host},
      history_{history},
      transactional_id_{std::move(transactional_id)},
      on_answer_{std::move(on_answer)} {}

void commit_sender::warm_up() {
  if (!world_.plan.tuning.transactions) return;
  machine_.to_brokers([this] {
    if (!producer_) producer_ = cluster_.init_transactions(transactional_id_);
    outside_.logs.on_news();
  });
}

void commit_sender::send(request asked) {
  core::commit_answered blank{asked.order.commit_id, false};
  if (asked.order.entries.empty() || current_) {
    if (!asked.order.entries.empty()) blank.error = "an earlier commit has no answer yet";
    return machine_.actors.send(core::registered::committer, std::move(blank));
  }
  current_ = std::make_shared<under_way>(under_way{std::move(asked), world_.now(), std::move(blank)});
  if (!world_.plan.tuning.transactions) return send_offsets(current_);
  current_->transactions = testing::fake_transaction::split(std::move(current_->order.entries));
  transact(current_, 0);
}

bool commit_sender::holds(const topic_partition& source) const {
  return world_.plan.tuning.transactions && current_ && current_->origins.contains(source);
}

void commit_sender::send_offsets(const order_ptr& own) {
  const auto end = [this, own](const std::string& error) {
    if (current_ != own) return;
    own->answer.error = error;
    own->answer.proves_membership = error.empty();
    for (const core::commit_entry& each : own->order.entries) {
      if (error.empty()) own->answer.taken.push_back(each.source);
    }
    answer(own);
  };
  machine_.to_brokers([this, own, end] { machine_.from_brokers([end, error = commit_offsets(*own)] { end(error); }); });
  // The request may still be stored after this.
  machine_.after(2 * world_.plan.session_timeout, machine::worker::poller, [end] { end("timed out"); });
}

std::string commit_sender::commit_offsets(const under_way& own) {
  if (std::string error = outside_.members.check_commit(own.member, own.generation); !error.empty()) return error;
  for (const core::commit_entry& each : own.order.entries) cluster_.commit({each.source, each.next, each.metadata});
  audit_stored(own, own.order.entries);
  if (!world_.strikes(fault::failed_commit, 10)) return "";
  world_.saw(sight::lost_answer);
  return "the connection closed before the answer";
}

// NOLINTNEXTLINE(misc-no-recursion): each call follows a trip to the brokers.
void commit_sender::transact(const order_ptr& own, std::size_t index) {
  if (index == own->transactions.size()) return answer(own);
  const auto go_on = [this, own, index] { transact(own, index + 1); };
  const auto commit = [this, own, index, go_on] {
    machine_.to_brokers([this, own, index, go_on] {
      commit_transaction(*own, own->transactions[index]);
      machine_.from_brokers(go_on);
    });
  };
  machine_.to_brokers([this, own, index, go_on, commit] {
    open_transaction(*own, own->transactions[index]) ? machine_.from_brokers(commit) : machine_.from_brokers(go_on);
  });
}

// The group checks the member when the offsets are sent, and not again when they commit.
bool commit_sender::open_transaction(under_way& own, const testing::fake_transaction& next) {
  if (!producer_ || cluster_.is_fenced(*producer_)) producer_ = cluster_.init_transactions(transactional_id_);
  if (!next.write(cluster_, *producer_, own.answer)) return false;
  if (const std::string error = outside_.members.check_commit(own.member, own.generation); !error.empty()) {
    next.note_failure(error, own.answer);
    abort_transaction();
    return false;
  }
  world_.after(world_.plan.transaction_timeout, [this, number = ended_transactions_, who = *producer_] {
    if (number != ended_transactions_ || cluster_.is_fenced(who)) return;
    world_.trace("cluster: the transaction of {} times out", history_.name);
    world_.saw(sight::timed_out_transaction);
    cluster_.init_transactions(who.id);
    outside_.logs.on_news();
  });
  return true;
}

void commit_sender::commit_transaction(under_way& own, const testing::fake_transaction& open) {
  if (world_.strikes(fault::failed_commit, 20) || !cluster_.commit_transaction(producer_.value())) {
    open.note_failure("the producer is fenced, or must abort", own.answer);
    return abort_transaction();
  }
  ++ended_transactions_;
  world_.saw(sight::transaction);
  outside_.effects.check_new_outputs();
  audit_stored(own, open.entries);
  outside_.logs.on_news();
  if (!world_.strikes(fault::failed_commit, 20)) return open.note_commit(own.answer);
  world_.saw(sight::lost_answer);
  open.note_failure("the client failed before the answer", own.answer);
}

void commit_sender::abort_transaction() {
  world_.trace("cluster: the transaction of {} is aborted", history_.name);
  world_.saw(sight::aborted_transaction);
  ++ended_transactions_;
  cluster_.abort_transaction(producer_.value());
  outside_.logs.on_news();
}

void commit_sender::audit_stored(const under_way& own, const std::vector<core::commit_entry>& entries) {
  for (const core::commit_entry& each : entries) {
    assignment_history& under = *own.origins.at(each.source);
    if (std::pair position{each.next, each.metadata}; position != under.last_stored) {
      under.last_stored = std::move(position);
      world_.trace("cluster: {} commits {}@{} {}", history_.name, under.log.name, each.next, each.metadata);
      outside_.effects.check_commit(under.log);
    }
    outside_.audit.commit_stored(under);
  }
}

void commit_sender::answer(const order_ptr& own) {
  if (own->answer.proves_membership) auditor::membership_proven(history_, own->sent);
  for (const auto& [source, end] : own->answer.transactions) {
    if (!end.error.empty()) own->origins.at(source)->was_set_back = true;
  }
  machine_.actors.send(core::registered::committer, std::move(own->answer));
  current_.reset();
  on_answer_();
}

}  // namespace troupe::seeded

#include "actors/partition/pending_effects.hpp"

#include <algorithm>
#include <iterator>

#include "actors/partition/store_effects.hpp"
#include "actors/partition/transaction_effects.hpp"

namespace troupe::core {
namespace {

// Copying so many costs less than the new table that their step would need.
constexpr std::size_t few_writes = 8;

// The overlay, the step, the changelog record and librdkafka each hold a copy.
std::int64_t cost_of(const std::string& key, const std::optional<std::string>& value) {
  return static_cast<std::int64_t>(4 * (key.size() + (value ? value->size() : 0))) + 512;
}

}  // namespace

std::unique_ptr<pending_effects> pending_effects::make(const environment_ptr& environment,
                                                       const topic_partition& source, partition_start& given) {
  if (environment->state && environment->route.options().state.home == state_home::store) {
    return std::make_unique<store_effects>(environment, source, given);
  }
  if (!environment->plan->tuning.transactions) return nullptr;
  return std::make_unique<transaction_effects>(environment, source, given);
}

void pending_effects::step::take_from(step& later) {
  std::ranges::move(later.outputs, std::back_inserter(outputs));
  std::ranges::move(later.outbox_ids, std::back_inserter(outbox_ids));
  if (writes.empty() && later.writes.size() > few_writes) writes.swap(later.writes);
  for (auto& [key, last] : later.writes) {
    merged_write& entry = writes[key];
    entry = {std::move(last.value), entry.count + last.count};
  }
  output_bytes += std::exchange(later.output_bytes, 0);
  write_bytes += std::exchange(later.write_bytes, 0);
  population += std::exchange(later.population, {});
  later.outputs.clear();
  later.outbox_ids.clear();
  if (!later.writes.empty()) later.writes.clear();
}

void pending_effects::hold(slot which, pending_output made) { add_to(effects_of(which), std::move(made)); }

void pending_effects::hold(slot which, state_writes made) { add_to(effects_of(which), std::move(made)); }

void pending_effects::add_own(state_writes writes, std::optional<pending_output> made) {
  add_to(open_, std::move(writes));
  if (made) add_to(open_, std::move(*made));
}

void pending_effects::add_to(step& own, pending_output made) {
  own.output_bytes += made.origin.cost;
  output_bytes_held_ += made.origin.cost;
  made.origin.record = slot::none;  // By the time that it is written, the slot may be another record's.
  own.outputs.push_back(std::move(made));
}

void pending_effects::add_to(step& own, state_writes made) {
  environment_->state->overlay(made);
  for (auto& [key, value] : made) {
    const std::int64_t cost = cost_of(key, value);
    own.write_bytes += cost;
    write_bytes_ += cost;
    merged_write& entry = own.writes[key];
    entry = {std::move(value), entry.count + 1};
  }
}

void pending_effects::hold(slot which, std::string outbox_id) {
  effects_of(which).outbox_ids.push_back(std::move(outbox_id));
}

void pending_effects::finish(slot which) {
  open_.has_records = true;
  if (which == newest_) {
    newest_ = slot::none;
    open_.take_from(newest_effects_);
  } else if (auto own = unfinished_.extract(which)) {
    open_.take_from(own.mapped());
  }
}

// Most records finish before the next has an effect. One that does not may wait for long.
pending_effects::step& pending_effects::effects_of(slot which) {
  if (which == newest_) return newest_effects_;
  if (newest_ != slot::none) {
    for (pending_output& each : newest_effects_.outputs) each.record = each.record.detached();
    unfinished_[newest_].take_from(newest_effects_);
  }
  newest_ = which;
  if (auto earlier = unfinished_.extract(which)) newest_effects_.take_from(earlier.mapped());
  return newest_effects_;
}

std::optional<pending_effects::setback> pending_effects::reason_to_rewind() const {
  const std::optional<failure> unread = environment_->state && !setback_ ? environment_->state->fault() : std::nullopt;
  return unread ? setback{"its state could not be read: " + unread->describe(), true} : setback_;
}

void pending_effects::begin_write(step writes, std::string checkpoint, turn& t) {
  writing_ = std::make_shared<const step>(std::move(writes));
  step_began_ = t.now;
  t.send(ports::threads, job{[environment = environment_, own = writing_, checkpoint = std::move(checkpoint),
                              self = partition_address{t.self}] {
           state_written result;
           try {
             environment->state->write(own->writes, checkpoint);
           } catch (...) {
             result.error = current_failure();
           }
           environment->plan->actors.send(self, std::move(result));
           return attempt{};
         }});
}

bool pending_effects::end_write(const state_written& written) {
  const std::shared_ptr<const step> own = std::exchange(writing_, nullptr);
  if (written.error) {
    setback_ = {"its state could not be written: " + written.error->describe(), true};
    return false;
  }
  environment_->state->forget(own->writes);
  write_bytes_ -= own->write_bytes;
  return true;
}

bool pending_effects::end_transaction(const transaction_ended& ended) {
  if (ended.error.empty()) return true;
  setback_ = {"its transaction was aborted: " + ended.error, ended.own_fault};
  return false;
}

void pending_effects::ask_for_commit(turn& t) {
  if (!std::exchange(asked_, true)) t.send(registered::committer, commit_wanted{});
}

}  // namespace troupe::core

#include "simulation/effects_auditor.hpp"

#include <ranges>

#include "core/formats/dead_letter.hpp"
#include "core/plan/group_topics.hpp"
#include "simulation/labels.hpp"

namespace troupe::seeded {

effects_auditor::effects_auditor(world& all, broker& logs, auditor& calls) : world_{all}, broker_{logs}, calls_{calls} {
  logs.cluster.on_record = [this](std::int64_t offset, const output& record) { record_committed(offset, record); };
  logs.shared_store.on_write = [this](std::span<const state_change> changes) {
    for (const auto& [key, value] : changes) state_stored(key, value);
  };
  for (testing::fake_database& each : logs.databases) {
    each.on_commit = [this](const testing::fake_database::contents& kept) {
      for (const std::string& row : kept.rows) row_committed(calls_.call(number_in(row)));
    };
  }
}

void effects_auditor::check_new_outputs() {
  for (const call_history* each : std::exchange(new_outputs_, {})) check_output(*each);
}

void effects_auditor::check_commit(const partition_log& log) {
  if (!world_.plan.exactly_once) return;
  const core::progress stored = log.stored();
  for (const auto& [offset, each] : log.records) {
    if (offset >= stored.end()) break;
    if (!each.compacted && covers(stored, each) && checked_.insert(&each).second) {
      check_finished(world_.plan.routes[log.route], each);
    }
  }
}

void effects_auditor::record_committed(std::int64_t offset, const output& record) {
  if (record.topic.ends_with("-out")) {
    new_outputs_.push_back(&calls_.call(number_in(record.value.value())));
  } else if (record.topic.ends_with(core::dead_letter_suffix)) {
    const input& failed = *calls_.source_of(record).what;
    count_once(effects_[&failed].dead_letters, failed, "dead letter");
  } else if (core::is_changelog_topic(record.topic)) {
    state_stored(record.key.value(), record.value);
  } else if (core::is_retry_topic(record.topic)) {
    const record_history& failed = calls_.source_of(record);
    count_once(effects_[failed.what].copies, *failed.what, "copy");
    broker_.note_copy(*failed.what, offset, record.topic, failed.last_call_at);
  }
}

void effects_auditor::count_once(int& count, const input& record, std::string_view what) {
  if (++count > 1 && world_.plan.tuning.transactions) {
    world_.fail(promise::exactly_once, "readers see a second {} of {}", what, record.name);
  }
}

// Only a lane's last write is stored, so the calls before it are found by what each has read.
void effects_auditor::state_stored(std::string_view key, const std::optional<std::string>& value) {
  if (!key.ends_with(last_call_name)) return;
  const call_history& last = calls_.call(number_in(value.value()));
  const call_history* const before = std::exchange(state_[lane_of(last)], &last);
  std::vector<const call_history*> added;
  for (const call_history* each = &last; each != before; each = each->follows) {
    if (each == nullptr) {
      return world_.fail(promise::exact_state, "{} stores state after {} that lacks the stored call of {}",
                         last.assignment.process.name, last.record.what->name, before->record.what->name);
    }
    added.push_back(each);
  }
  for (const call_history* each : std::views::reverse(added)) count_in_state(*each);
}

void effects_auditor::count_in_state(const call_history& call) {
  const input& record = *call.record.what;
  world_.trace("the state counts {}", record.name);
  world_.saw(call.assignment.shape.keeps == storage::store ? sight::counted_in_store : sight::counted_in_changelog);
  if (!call.succeeded) world_.fail(promise::exact_state, "the state has a write of a failed call of {}", record.name);
  if (std::exchange(effects_[&record].counted_by, &call) != nullptr) {
    world_.fail(promise::exact_state, "the state counts {} twice", record.name);
  }
  if (call.read_odd != (call.follows != nullptr && call.follows->writes_odd)) {
    world_.fail(promise::exact_state, "{} has read only a part of what the call before it wrote", record.name);
  }
  check_order(last_counted_, call, "the state counts");
}

void effects_auditor::row_committed(const call_history& call) {
  const input& record = *call.record.what;
  world_.trace("the database commits the row of {}", record.name);
  world_.saw(sight::inbox_row);
  if (!call.succeeded) world_.fail(promise::exactly_once, "the database has a row of a failed call of {}", record.name);
  if (!rows_.emplace(record.id, &call).second) {
    world_.fail(promise::exactly_once, "the database has a second row for the id of {}", record.name);
  }
  // The database has no part in Kafka's transactions, so it can get a record whose dead letter or copy was aborted.
  if (record.compacted || calls_.may_have_been_set_aside(call.assignment.log, record.offset)) return;
  check_order(last_row_, call, "the database commits");
}

void effects_auditor::check_output(const call_history& origin) {
  const input& record = *origin.record.what;
  const route_shape& route = origin.assignment.shape;
  count_once(effects_[&record.original()].outputs, record, "output");
  if (route.has_state() && effects_[&record].counted_by != &origin) {
    world_.fail(promise::exact_state, "readers see an output of {} from a call that the state lacks", record.name);
  }
  const auto row = rows_.find(record.id);
  if (route.keeps == storage::inbox && (row == rows_.end() || row->second != &origin)) {
    world_.fail(promise::exactly_once, "readers see an output of {} from a call that the database lacks", record.name);
  }
  if (route.keeps_outside_kafka() && origin.assignment.now == assignment_history::phase::fenced) {
    world_.saw(sight::output_of_earlier_owner);
  }
  if (!world_.plan.tuning.transactions || route.keeps == storage::inbox) return;
  if (!covers(origin.assignment.log.stored(), record)) {
    world_.fail(promise::exactly_once, "readers see the output of {}, and the group's offset lacks it", record.name);
  }
  check_order(last_output_, origin, "readers see the output of");
}

void effects_auditor::check_finished(const route_shape& route, const input& record) {
  const effects& own = effects_[&record];
  if (own.dead_letters > 0 || own.copies > 0) return;
  if (route.has_state() && own.counted_by == nullptr) {
    return world_.fail(promise::no_loss, "the group has committed {}, which the state lacks", record.name);
  }
  if (route.keeps == storage::inbox) {
    const auto row = rows_.find(record.id);
    if (row == rows_.end()) {
      return world_.fail(promise::no_loss, "the group has committed {}, which the database lacks", record.name);
    }
    if (&row->second->record.what->original() != &record.original()) return world_.saw(sight::skipped_repeat);
  }
  if (record.emits && effects_[&record.original()].outputs == 0) {
    world_.fail(promise::no_loss, "the group has committed {}, and readers lack its output", record.name);
  }
}

void effects_auditor::check_order(std::map<lane, const input*>& order, const call_history& call,
                                  std::string_view what) {
  const input& record = *call.record.what;
  const input* const last = std::exchange(order[lane_of(call)], &record);
  if (last != nullptr && last->offset > record.offset) {
    world_.fail(promise::order, "{} {} after {} of its lane", what, record.name, last->name);
  }
}

effects_auditor::lane effects_auditor::lane_of(const call_history& call) {
  return {&call.assignment.log, call.record.what->lane};
}

}  // namespace troupe::seeded

#include "actors/sink/sink_queue.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "actors/partition/messages.hpp"
#include "core/messages/ports.hpp"

namespace troupe::core {
namespace {

class batch_call final : public call {
 public:
  batch_call(const errors& on_error, std::shared_ptr<const item_values> items)
      : on_error_{on_error}, items_{std::move(items)} {}

  attempt run(detail::instance& actor, const std::stop_token& stop) override {
    try {
      const std::optional<outcome> answer = dynamic_cast<detail::sink_instance&>(actor).write(*items_, stop);
      return judge_answer(answer ? &*answer : nullptr, stop.stop_requested());
    } catch (...) {
      return judge_exception(on_error_, stop.stop_requested());
    }
  }

 private:
  const errors& on_error_;
  std::shared_ptr<const item_values> items_;
};

}  // namespace

time_point sink_queue::next_wake() const {
  if (!handler_idle_) return never;
  if (!again_.empty() || probe_waits_) return paused_until_;
  return std::max(paused_until_, std::min(batch_due(), due_.empty() ? never : due_.begin()->first));
}

void sink_queue::on_message(const message& mail, turn& t) {
  open<sink_queue_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void sink_queue::on_exit(const actor_exited& gone, turn& t) {
  if (gone.who == handler_.id) {
    on(call_ended{handler_, {verdict::not_run}, {}, false}, t);
    handler_ = {};
  } else if (sources_.erase({gone.who}) > 0) {
    filling_.forget({gone.who});
    blame_.forget(gone.who);
    // The next owner of the partition makes these items again.
    const auto orphaned = [&](const item& each) { return each.source.id == gone.who; };
    runs_.forget({gone.who});
    std::erase_if(queued_, orphaned);
    for (batch& each : again_) std::erase_if(each, orphaned);
    std::erase_if(held_, [&](const auto& entry) { return entry.first.first.id == gone.who; });
    std::erase_if(due_, [&](const auto& entry) { return entry.second.first.id == gone.who; });
    unpack_write();
    const auto wanted = [&](const item& each) { return sources_.contains(each.source); };
    if (!writing_.empty() && std::ranges::none_of(writing_, wanted)) t.send(handler_, interrupt_call{});
  }
}

void sink_queue::on(items_sent sent, turn& t) {
  if (sources_.emplace(sent.source, sent.route).second) t.watch(sent.source.id);
  filling_.note_items(sent.source, sent.items.values.size(), t.now);
  runs_.add(sent.source, std::move(sent.items), t.now);
}

void sink_queue::on(flush_items /*unused*/, turn& /*t*/) { flushing_ = true; }

void sink_queue::on(out_of_credit halted, turn& /*t*/) { filling_.note_halt(halted.source); }

void sink_queue::on(handler_event news, turn& t) {
  std::visit(overloaded{[](handler_leaving /*unused*/) {}, [&](const auto& message) { on(message, t); }}, news);
}

void sink_queue::on(handler_ready ready, turn& t) {
  on(call_ended{handler_, {verdict::not_run}, {}, false},
     t);  // In case the last handler actor's exit is still on its way.
  handler_ = ready.handler;
  handler_idle_ = true;
  t.watch(handler_.id);
}

void sink_queue::on(const call_ended& ended, turn& t) {
  if (ended.handler != handler_) return;
  handler_idle_ = ended.takes_more;
  const attempt& result = ended.result;
  if (result.what == verdict::done && !writing_runs_.parts.empty()) {
    note_success(t);
    for (auto& each : std::exchange(writing_runs_, {}).parts) acknowledge(each.source, std::move(each.receipts), t);
    return;
  }
  unpack_write();
  batch items = std::exchange(writing_, {});
  std::erase_if(items, [&](const item& each) { return !sources_.contains(each.source); });
  if (items.empty()) return;

  if (result.what == verdict::not_run) return again_.push_front(std::move(items));
  if (result.what == verdict::done) {
    note_success(t);
    std::map<partition_address, std::vector<receipt>> written;
    for (const item& each : items) written[each.source].push_back(each.origin);
    for (auto& [source, receipts] : written) acknowledge(source, std::move(receipts), t);
    return;
  }
  outages_ = result.what == verdict::unavailable ? outages_ + 1 : 0;
  if (result.what == verdict::unavailable) {
    unproven_in_a_row_ = 0;
    probe_waits_.reset();
    paused_until_ =
        later(t.now, result.after.value_or(backoff_after(outages_, sink_.spec->options.backoff, t.chance())));
    const std::string why = fmt::format("waiting for the sink {}: {}", sink_.name, result.why.describe());
    t.send(items.front().source, output_delayed{items.front().origin, why});
    again_.push_front(std::move(items));
  } else if (items.size() == 1) {
    fail_alone(std::move(items.front()), result, t);
  } else {
    const auto middle = items.begin() + std::ssize(items) / 2;
    again_.emplace_front(std::make_move_iterator(middle), std::make_move_iterator(items.end()));
    again_.emplace_front(std::make_move_iterator(items.begin()), std::make_move_iterator(middle));
    if (result.after) paused_until_ = later(t.now, *result.after);
  }
}

void sink_queue::note_success(turn& t) {
  if (outages_ > 0 || probe_waits_) {
    t.send(ports::monitor,
           log_line{log_level::info, fmt::format("the sink {} works again", sink_.name), "recovery of " + sink_.name});
  }
  outages_ = 0;
  unproven_in_a_row_ = 0;
  probe_waits_.reset();
  blame_.hear_success(write_knew_);
}

void sink_queue::acknowledge(partition_address source, std::vector<receipt> receipts, turn& t) {
  filling_.note_credit(source, t.now);
  t.send(source, outputs_written{std::move(receipts)});
}

void sink_queue::advance(turn& t) {
  if (has_failures()) unpack_queue();
  // After the last failure, only the batch that `queued_` has begun is filled up.
  if (!queued_.empty() && queued_.size() < batch_size()) unpack_queue(batch_size() - queued_.size());
  if (queued_.empty() && runs_.size() == 0) {
    flushing_ = false;
    filling_.note_empty();
  }
  publish(t);
  if (!handler_idle_ || t.now < paused_until_) return;
  if (held_.empty()) probe_waits_.reset();
  if (!has_failures() && queued_.empty()) {
    if (batch_due() > t.now) return;
    writing_runs_ = runs_.take(batch_size());
    return begin_write(writing_runs_.values, t);
  }
  if (!probe_waits_) resume_due_lanes(t.now);
  writing_ = probe_waits_ ? next_probe(t) : next_batch(t.now);
  if (writing_.empty()) return;
  item_values values;
  for (const item& each : writing_) values.push_back(each.value);
  begin_write(std::make_shared<const item_values>(std::move(values)), t);
}

void sink_queue::begin_write(std::shared_ptr<const item_values> values, turn& t) {
  if (queued_.empty() && runs_.size() == 0) filling_.clear();
  write_knew_ = blame_.begin_call();
  handler_idle_ = false;
  t.send(handler_, call_order{std::make_shared<batch_call>(sink_.spec->options.on_error, std::move(values))});
}

sink_queue::batch sink_queue::unpack(const item_runs::batch& runs) {
  batch items;
  for (const auto& [source, queued_at, receipts] : runs.parts) {
    for (const receipt& each : receipts) items.push_back({source, each, (*runs.values)[items.size()], queued_at});
  }
  return items;
}

// Whatever looks for an item in `queued_` must call it first.
void sink_queue::unpack_queue(std::size_t most) {
  std::ranges::move(unpack(runs_.take(most)), std::back_inserter(queued_));
}

void sink_queue::unpack_write() {
  if (!writing_runs_.parts.empty()) writing_ = unpack(std::exchange(writing_runs_, {}));
}

// A round of repeats ends with a batch of new items, so that one which always fails cannot keep the sink to itself.
void sink_queue::resume_due_lanes(time_point now) {
  if (!again_.empty()) return;
  for (; !due_.empty() && due_.begin()->first <= now; due_.erase(due_.begin())) {
    batch items = std::move(held_.extract(due_.begin()->second).mapped());
    again_.emplace_back().push_back(std::move(items.front()));
    for (std::size_t index = 1; index < items.size(); ++index) {
      if ((index - 1) % batch_size() == 0) again_.emplace_back();
      again_.back().push_back(std::move(items[index]));
    }
  }
  if (again_.empty() || batch_due() > now) return;
  const auto end = queued_.begin() + static_cast<std::ptrdiff_t>(std::min(batch_size(), queued_.size()));
  again_.emplace_back(std::make_move_iterator(queued_.begin()), std::make_move_iterator(end));
  queued_.erase(queued_.begin(), end);
}

time_point sink_queue::batch_due() const {
  const std::size_t count = queued_.size() + runs_.size();
  if (count == 0) return never;
  if (flushing_ || count >= batch_size()) return {};
  const time_point oldest = queued_.empty() ? runs_.oldest() : queued_.front().queued_at;
  return std::min(filling_.due(), later(oldest, sink_.spec->options.linger));
}

sink_queue::batch sink_queue::next_batch(time_point now) {
  batch next;
  for (; next.empty() && !again_.empty(); again_.pop_front()) {
    for (item& each : again_.front()) add_unless_held(std::move(each), next);
  }
  // New items join a batch that waits for the sink: only with them can a sink tell one bad item from an outage. Halves
  // are never joined, or the search for a guilty item might not end.
  const bool takes_new = next.empty() ? batch_due() <= now : outages_ > 0 && again_.empty();
  if (!takes_new) return next;
  next.reserve(std::min(batch_size(), queued_.size()));
  for (; next.size() < batch_size() && !queued_.empty(); queued_.pop_front()) {
    add_unless_held(std::move(queued_.front()), next);
  }
  return next;
}

void sink_queue::add_unless_held(item next, batch& to) {
  const auto held = held_.find({next.source, next.origin.lane});
  (held == held_.end() ? to : held->second).push_back(std::move(next));
}

std::unique_ptr<actor> make_sink_queue(plan_ptr plan, const sink_plan& sink) {
  return std::make_unique<sink_queue>(std::move(plan), sink);
}

}  // namespace troupe::core

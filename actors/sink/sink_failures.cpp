// What a sink's queue does with an item that fails alone.
#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <iterator>
#include <tuple>

#include "actors/director/messages.hpp"
#include "actors/partition/messages.hpp"
#include "actors/sink/sink_queue.hpp"
#include "core/attempt/retry_decision.hpp"
#include "core/messages/ports.hpp"

namespace troupe::core {

void sink_queue::fail_alone(item failed, const attempt& result, turn& t) {
  const route_options& route = sources_.at(failed.source)->options();
  const breaker_policy& policy = route.breaker;
  const blame::record_id id{failed.source.id, failed.origin.lane};
  if (!blame::needs_proof(result, failed.proof, policy) ||
      (!probe_waits_ && blame_.proves(write_knew_, result.why, failed.proof))) {
    blame_.forget(id);
    return charge(std::move(failed), result, t);
  }

  if (!probe_waits_ && policy.window > 0 && ++unproven_in_a_row_ >= policy.window) {
    const backoff& waits = sink_.spec->options.backoff;
    probe_waits_ = {waits.first, std::min(waits.longest, policy.probe_interval)};
    probes_ = 0;
  }
  if (probe_waits_) paused_until_ = later(t.now, backoff_after(++probes_, *probe_waits_, t.chance()));
  const bool is_last = decide_retry(result, failed.failures + 1, route, 0).what != retry_decision::kind::retry;
  if (blame_.charges({id, result.why, is_last, probe_waits_.has_value(), policy.patience}, failed.proof, t)) {
    return charge(std::move(failed), result, t);
  }
  const auto wait = std::min(backoff_after(++failed.waits, route.retry.backoff, t.chance()), policy.probe_interval);
  hold(std::move(failed), later(t.now, wait),
       fmt::format("waiting for the sink {}, since no write has succeeded after its item failed: {}", sink_.name,
                   result.why.describe()),
       t);
}

void sink_queue::charge(item guilty, const attempt& result, turn& t) {
  const retry_decision fate =
      decide_retry(result, ++guilty.failures, sources_.at(guilty.source)->options(), t.chance());
  if (fate.what == retry_decision::kind::dead_letter) {
    pass_on_proof(guilty);
    return t.send(guilty.source, item_refused{guilty.origin, result.why, guilty.failures});
  }
  const std::string why = fmt::format("attempt {} to write its item to the sink {} failed: {}", guilty.failures,
                                      sink_.name, result.why.describe());
  const bool stops = fate.what == retry_decision::kind::stop;
  if (stops) {
    t.send(registered::director, shut_down{fmt::format("offset {} is out of attempts: {}", guilty.origin.offset, why)});
  }
  hold(std::move(guilty), stops ? never : later(t.now, fate.wait), why, t);
}

void sink_queue::hold(item failed, time_point due, const std::string& why, turn& t) {
  t.send(failed.source, output_delayed{failed.origin, why});
  const lane_key lane{failed.source, failed.origin.lane};
  due_.emplace(due, lane);
  held_[lane].push_back(std::move(failed));
}

void sink_queue::pass_on_proof(const item& given_up) {
  if (given_up.proof.bad_for == error_class::none && !given_up.proof.blamed) return;
  unpack_queue();
  const auto pass_to_first = [&](auto& items) {
    const auto next = std::ranges::find_if(items, [&](const item& each) {
      return each.source == given_up.source && each.origin.lane == given_up.origin.lane;
    });
    if (next == items.end()) return false;
    next->proof.bad_for = given_up.proof.bad_for;
    next->proof.blamed |= next->origin.offset == given_up.origin.offset;  // Its record is given up already.
    return true;
  };
  if (std::ranges::none_of(again_, pass_to_first)) pass_to_first(queued_);
}

// New items come first, so that a run of bad ones cannot pass for an outage.
sink_queue::batch sink_queue::next_probe(turn& t) {
  auto chosen = due_.begin();
  if (blame_.wants_oldest(t)) {
    chosen = std::ranges::min_element(due_, {}, [this](const auto& entry) {
      const item& head = held_.at(entry.second).front();
      return std::tuple{head.proof.blamed, head.queued_at, head.origin.offset};
    });
  } else if (batch newest = take_newest_lane_head(); !newest.empty()) {
    return newest;
  }
  if (chosen->first > t.now) {
    paused_until_ = std::min(chosen->first, later(t.now, probe_waits_.value().longest + std::chrono::milliseconds{1}));
    return {};
  }
  batch items = std::move(held_.extract(due_.extract(chosen).value().second).mapped());
  for (; items.size() > 1; items.resize(items.size() - again_.front().size())) {
    const auto count = static_cast<std::ptrdiff_t>(std::min(batch_size(), items.size() - 1));
    again_.emplace_front(std::make_move_iterator(items.end() - count), std::make_move_iterator(items.end()));
  }
  return items;
}

sink_queue::batch sink_queue::take_newest_lane_head() {
  absl::flat_hash_set<std::pair<actor_id, std::uint64_t>> seen;
  item* newest = nullptr;
  const auto look_through = [&](auto& items) {
    for (item& each : items) {
      const bool leads = seen.emplace(each.source.id, each.origin.lane).second;
      if (leads && !held_.contains({each.source, each.origin.lane})) newest = &each;
    }
  };
  for (batch& each : again_) look_through(each);
  look_through(queued_);
  if (newest == nullptr) return {};

  batch probe{*newest};
  newest->source = {};
  const auto is_taken = [](const item& each) { return !each.source; };
  for (batch& each : again_) std::erase_if(each, is_taken);
  std::erase_if(queued_, is_taken);
  return probe;
}

void sink_queue::on(items_blamed order, turn& /*t*/) {
  const auto sends_here = [&](const auto& entry) { return entry.second == order.route; };
  if (blame_.suspects() == 0 || std::ranges::none_of(sources_, sends_here)) return;
  const auto mark = [&](auto& items) {
    for (item& each : items) {
      const auto source = sources_.find(each.source);
      each.proof.blamed |= source != sources_.end() && sends_here(*source);
    }
  };
  unpack_write();
  unpack_queue();
  mark(writing_);
  for (auto& [lane, items] : held_) mark(items);
  for (batch& items : again_) mark(items);
  mark(queued_);
  blame_.forget_all();
  unproven_in_a_row_ = 0;
  probe_waits_.reset();
  paused_until_ = {};
}

void sink_queue::publish(turn& t) {
  const std::pair now{blame_.suspects(), blame_.is_out_of_patience(t.now)};
  if (std::exchange(published_, now) == now) return;
  sink_published report{sink_.name, {}, now.first, now.second};
  for (const auto& [source, route] : sources_) report.routes.insert(route->name);
  t.send(ports::monitor, std::move(report));
}

}  // namespace troupe::core

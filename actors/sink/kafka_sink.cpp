#include "actors/sink/kafka_sink.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "actors/director/messages.hpp"
#include "core/attempt/outputs.hpp"
#include "core/formats/dead_letter.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

constexpr backoff resend_backoff{100ms, 5s};
constexpr std::chrono::milliseconds time_for_an_answer = 5s;
// After a topic has refused a batch, each lane has only one record on its way there for this long.
constexpr duration caution_time = 1min;
// No budget covers the outputs of partitions that are gone, and each rebalance during an outage would add more.
constexpr std::int64_t most_orphaned_bytes = 32 << 20;

const char* name_of(output_kind kind) {
  return kind == output_kind::emitted ? "output" : kind == output_kind::dead_letter ? "dead letter" : "retry copy";
}

template <class Key>
partition_address source_of(const Key& stream) {
  return {std::get<actor_id>(stream)};
}

}  // namespace

void kafka_sink::on_message(const message& mail, turn& t) {
  open<kafka_sink_message>(mail, [&](auto message) { on(std::move(message), t); });
}

// The next owner of the partition makes these outputs again.
void kafka_sink::on_exit(const actor_exited& gone, turn& t) {
  const partition_address source{gone.who};
  sources_.erase(source);
  absl::erase_if(in_flight_, [&](const auto& sent) {
    if (source_of(sent.second.first->first) != source) return false;
    orphaned_bytes_ += orphans_[sent.first] = sent.second.second->origin.cost;
    return true;
  });
  absl::erase_if(streams_, [&](const auto& lane) { return source_of(lane.first) == source; });
  if (orphaned_bytes_ > most_orphaned_bytes) t.send(ports::producer, drop_unsent{});
}

void kafka_sink::on(outputs_emitted emitted, turn& t) {
  if (sources_.emplace(emitted.source, emitted.name).second) t.watch(emitted.source.id);
  for (pending_output& each : emitted.outputs) {
    keyed_stream* lane = &*streams_.try_emplace({emitted.source.id, each.origin.lane, each.record.topic}).first;
    lane->second.unsent.push_back({each.origin, std::make_shared<const output>(std::move(each.record)), each.kind});
    send_what_may_go(lane, t);
  }
}

void kafka_sink::on(const deliveries& batch, turn& t) {
  for (const delivery_report& report : batch.reports) {
    if (const auto orphan = orphans_.extract(report.delivery_id)) orphaned_bytes_ -= orphan.mapped();
    const auto sent = in_flight_.extract(report.delivery_id);
    if (!sent) continue;
    const auto [lane, reported] = sent.mapped();
    --lane->second.in_flight;
    reported->written = report.error.empty();
    if (!reported->written) fail(lane, *reported, report, t);
    settle(lane, t);
  }
}

void kafka_sink::on(const topic_prepared& prepared, turn& t) {
  destination& topic = own_topics_[prepared.topic];
  topic.partitions = prepared.error.empty() ? std::optional{prepared.partitions} : std::nullopt;
  topic.check_at = t.now + between_topic_checks;
  topic.asked = false;
  for (const stream_key& key : std::exchange(topic.waiting, {})) {
    keyed_stream* lane = find(key);
    if (lane == nullptr) continue;
    if (prepared.error.empty()) {
      resume(lane, t);
    } else {
      const entry& first = lane->second.unsent.front();
      const std::string why = fmt::format("its {} cannot be written: {}", name_of(first.kind), prepared.error);
      t.send(source_of(key), output_delayed{first.origin, why});
      retry_later(lane, t);
    }
  }
}

void kafka_sink::advance(turn& t) {
  while (!due_.empty() && due_.begin()->first <= t.now) {
    if (keyed_stream* lane = find(due_.extract(due_.begin()).value().second)) resume(lane, t);
  }
  if (t.now >= next_look_) report_unanswered(t);
  if (next_look_ == never && !in_flight_.empty()) {
    next_look_ = t.now + time_for_an_answer;
    last_look_ = static_cast<std::uint64_t>(t.fresh_id());
  }
  if (!order_.records.empty()) t.send(ports::producer, std::exchange(order_, {}));
  for (auto& [source, written] : std::exchange(unacknowledged_, {})) t.send(source, std::move(written));
}

kafka_sink::keyed_stream* kafka_sink::find(const stream_key& key) {
  const auto found = streams_.find(key);
  return found == streams_.end() ? nullptr : &*found;
}

void kafka_sink::send_what_may_go(keyed_stream* lane, turn& t) {
  stream& own = lane->second;
  while (own.now == flow::open && !own.unsent.empty()) {
    entry& next = own.unsent.front();
    if (next.kind != output_kind::emitted && !topic_is_ready(lane, t)) return;
    if (next.how <= packing::doubtful) {
      next.how = plan_->foresee(*next.record) == forecast::taken ? packing::batched : packing::doubtful;
    }
    if (next.how != packing::batched || own.failures > 0 || refuses_unforeseen(next.record->topic, t.now)) {
      if (own.in_flight > 0) return;
      own.now = flow::single;
    }
    send_next(lane, t);
  }
}

bool kafka_sink::topic_is_ready(keyed_stream* lane, turn& t) {
  stream& own = lane->second;
  const std::string& name = own.unsent.front().record->topic;
  destination& topic = own_topics_[name];
  if (topic.partitions && t.now < topic.check_at) return true;
  if (!std::exchange(topic.asked, true)) {
    t.send(ports::producer, prepare_topic{name, sources_.at(source_of(lane->first))->topic});
  }
  if (own.in_flight > 0) return topic.partitions.has_value();
  own.now = flow::waiting;
  topic.waiting.insert(lane->first);
  return false;
}

bool kafka_sink::refuses_unforeseen(const std::string& topic, time_point now) const {
  const auto found = refused_batches_.find(topic);
  return found != refused_batches_.end() && now < found->second + caution_time;
}

void kafka_sink::send_next(keyed_stream* lane, turn& t) {
  stream& own = lane->second;
  own.sent.splice(own.sent.end(), own.unsent, own.unsent.begin());
  entry& next = own.sent.back();
  std::shared_ptr<const output> record = next.record;
  if (next.kind != output_kind::emitted && record->partition >= own_topics_.at(record->topic).partitions) {
    auto anywhere = std::make_shared<output>(*record);
    anywhere->partition.reset();
    record = std::move(anywhere);
  }
  const auto delivery_id = static_cast<std::uint64_t>(t.fresh_id());
  in_flight_[delivery_id] = {lane, &next};
  ++own.in_flight;
  order_.records.push_back({delivery_id, std::move(record), next.how});
}

void kafka_sink::fail(keyed_stream* lane, entry& failed, const delivery_report& report, turn& t) {
  stream& own = lane->second;
  const bool is_first = std::exchange(own.now, flow::failed) != flow::failed;
  const bool is_own_fault = report.fault == write_fault::too_large || report.fault == write_fault::invalid;
  if (is_own_fault && report.travelled == packing::batched) return unbatch(failed, report, t);
  if (report.fault == write_fault::too_large && report.travelled == packing::alone) {
    failed.how = packing::compressed;
    return;
  }

  const partition_address source = source_of(lane->first);
  const std::string why = fmt::format("its {} of {} bytes cannot be written to {}: {}", name_of(failed.kind),
                                      wire_size(*failed.record), failed.record->topic, report.error);
  if (failed.kind != output_kind::emitted && report.fault == write_fault::too_large) {
    auto shorter = std::make_shared<output>(*failed.record);
    drop_error_text(*shorter);
    failed.record = std::move(shorter);
  } else if (failed.kind != output_kind::emitted) {
    own_topics_[failed.record->topic].partitions.reset();  // It may have been deleted.
  } else if (is_own_fault) {
    const topic_partition& name = *sources_.at(source);
    const on_exhausted policy = plan_->routes[plan_->route_of(name.topic).value()].options().on_exhausted;
    if (policy == on_exhausted::dead_letter) {
      t.send(source, output_refused{failed.origin, {invalid_output_type, why}, failed.record});
      return own.sent.clear();
    }
    if (policy == on_exhausted::stop) {
      t.send(registered::director, shut_down{fmt::format("{}: {}", to_string(name, failed.origin.offset), why)});
    }
  }
  if (is_first) t.send(source, output_delayed{failed.origin, why});
}

void kafka_sink::unbatch(entry& failed, const delivery_report& report, turn& t) {
  failed.how = packing::alone;
  const std::string& topic = failed.record->topic;
  if (!refuses_unforeseen(topic, t.now)) {
    const std::string text =
        fmt::format("{} has refused a batch, so its records go one by one: {}", topic, report.error);
    t.send(ports::monitor, log_line{log_level::warning, text, "refused batches"});
  }
  refused_batches_[topic] = t.now;
}

// Entries that were written after a failed one are sent again too, so that the last copy of each is in order.
void kafka_sink::settle(keyed_stream* lane, turn& t) {
  stream& own = lane->second;
  for (; !own.sent.empty() && own.sent.front().written; own.sent.pop_front()) {
    unacknowledged_[source_of(lane->first)].receipts.push_back(own.sent.front().origin);
  }
  if (own.in_flight > 0) return;
  if (!own.sent.empty()) {
    for (entry& each : own.sent) each.written = false;
    own.unsent.splice(own.unsent.begin(), own.sent);
    retry_later(lane, t);
  } else if (own.unsent.empty()) {
    streams_.erase(streams_.find(lane->first));
  } else {
    own.failures = 0;
    resume(lane, t);
  }
}

void kafka_sink::retry_later(keyed_stream* lane, turn& t) {
  lane->second.now = flow::waiting;
  due_.emplace(later(t.now, backoff_after(++lane->second.failures, resend_backoff, t.chance())), lane->first);
}

void kafka_sink::resume(keyed_stream* lane, turn& t) {
  lane->second.now = flow::open;
  send_what_may_go(lane, t);
}

// librdkafka retries some errors for ever, and tells nobody.
void kafka_sink::report_unanswered(turn& t) {
  next_look_ = never;
  std::map<partition_address, std::uint64_t> oldest;
  for (const auto& [delivery_id, sent] : in_flight_) {
    if (delivery_id > last_look_) continue;
    std::uint64_t& known = oldest.try_emplace(source_of(sent.first->first), delivery_id).first->second;
    known = std::min(known, delivery_id);
  }
  for (const auto& [source, delivery_id] : oldest) {
    const entry& late = *in_flight_.at(delivery_id).second;
    const std::string why =
        fmt::format("its {} to {} has had no acknowledgement for {} or more; {}", name_of(late.kind),
                    late.record->topic, readable(time_for_an_answer), fix_for_silence);
    t.send(source, output_delayed{late.origin, why});
  }
}

std::unique_ptr<actor> make_kafka_sink(plan_ptr plan) { return std::make_unique<kafka_sink>(std::move(plan)); }

}  // namespace troupe::core

#include "actors/sink/kafka_sink.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>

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

template <class Key>
const std::string& topic_of(const Key& stream) {
  return std::get<std::string>(stream);
}

}  // namespace

void kafka_sink::on_message(const message& mail, turn& t) {
  open<kafka_sink_message>(mail, [&](auto message) { on(std::move(message), t); });
}

// The next owner of the partition makes these outputs again.
void kafka_sink::on_exit(const actor_exited& gone, turn& t) {
  const partition_address source{gone.who};
  sources_.erase(source);
  for (const output_runs::channel& way : runs_.channels_of(source)) follow_by_lane(way, t);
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
  std::vector<pending_output>& all = emitted.outputs;
  if (all.empty()) return;
  const std::string first{all.front().record.topic()};
  if (std::ranges::all_of(all, [&](const pending_output& each) { return each.record.topic() == first; })) {
    return send_to_topic({emitted.source, first}, std::move(all), t);
  }
  // Each topic gets blocks of its own, so that a slow one keeps no other's outputs in memory.
  std::map<std::string_view, std::pair<output_packer, std::vector<pending_output>>> by_topic;
  for (const pending_output& each : all) {
    auto& [packer, own] = by_topic[each.record.topic()];
    own.push_back({each.origin, packer.pack(each.record), each.kind});
  }
  for (auto& [topic, own] : by_topic) send_to_topic({emitted.source, std::string{topic}}, std::move(own.second), t);
}

void kafka_sink::send_to_topic(const output_runs::channel& way, std::vector<pending_output> outputs, turn& t) {
  const bool takes_batches = !refuses_unforeseen(way.second, t.now);
  std::size_t sure_size = 0;  // Of an output with a key and no time, which only its size can fail.
  const auto may_join_run = [&](const pending_output& each) {
    if (!takes_batches || each.kind != output_kind::emitted) return false;
    if (!streams_.empty() && find({way.first.id, each.origin.lane, way.second}) != nullptr) return false;
    const bool is_plain = each.record.key() && !each.record.time();
    if (is_plain && each.record.wire_size() <= sure_size) return true;
    if (plan_->foresee(each.record) != forecast::taken) return false;
    if (is_plain) sure_size = each.record.wire_size();
    return true;
  };
  if (std::ranges::all_of(outputs, may_join_run)) return send_run(way, std::move(outputs), t);

  std::vector<pending_output> run;
  for (pending_output& each : outputs) {
    if (may_join_run(each)) {
      run.push_back({each.origin, each.record.detached(), each.kind});
      continue;
    }
    if (find({way.first.id, each.origin.lane, way.second}) == nullptr) {  // Its lane's earlier ones may be in runs.
      send_run(way, std::exchange(run, {}), t);
      follow_by_lane(way, t);
    }
    keyed_stream* lane = stream_of(way, each.origin.lane);
    lane->second.unsent.push_back({each.origin, each.record.detached(), each.kind});
    send_what_may_go(lane, t);
  }
  send_run(way, std::move(run), t);
}

void kafka_sink::send_run(const output_runs::channel& way, std::vector<pending_output> outputs, turn& t) {
  if (outputs.empty()) return;
  const std::uint64_t first_id = t.fresh_numbers(outputs.size());
  for (std::uint64_t id = first_id; const pending_output& each : outputs) order_.records.push_back({id++, each.record});
  runs_.add(way, first_id, std::move(outputs), t.now);
}

void kafka_sink::follow_by_lane(const output_runs::channel& way, turn& t) {
  std::vector<keyed_stream*> lanes;
  for (output_runs::run& each : runs_.take_out(way)) {
    const output_runs::run run = std::move(each);  // Its blocks go as soon as it is copied.
    for (std::size_t index = 0; index < run.outputs.size(); ++index) {
      const auto& [origin, record, kind] = run.outputs[index];
      keyed_stream* lane = stream_of(way, origin.lane);
      stream& own = lane->second;
      if (own.sent.empty()) lanes.push_back(lane);
      own.sent.push_back({origin, record.detached(), kind, packing::batched, run.written[index]});
      if (run.written[index]) continue;
      in_flight_[run.first_id + index] = {lane, &own.sent.back()};
      ++own.in_flight;
    }
  }
  for (keyed_stream* each : lanes) settle(each, t);
}

kafka_sink::keyed_stream* kafka_sink::stream_of(const output_runs::channel& way, std::uint64_t lane) {
  return &*streams_.try_emplace({way.first.id, lane, way.second}).first;
}

void kafka_sink::on(const deliveries& batch, turn& t) {
  for (const delivery_report& report : batch.reports) {
    if (output_runs::run* run = runs_.find(report.delivery_id)) [[likely]] {
      if (report.error.empty()) {
        runs_.note_written(*run, report.delivery_id, unacknowledged_[run->way->first].receipts);
        continue;
      }
      follow_by_lane(output_runs::channel{*run->way}, t);
    }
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
  while (runs_.next_overdue() <= t.now) follow_by_lane(runs_.oldest_channel(), t);
  if (t.now >= next_look_) report_unanswered(t);
  if (next_look_ == never && !in_flight_.empty()) {
    next_look_ = t.now + time_for_an_answer;
    last_look_ = t.fresh_numbers(1);
  }
  if (!order_.records.empty()) t.send(ports::producer, std::exchange(order_, {}));
  for (auto& [source, written] : std::exchange(unacknowledged_, {})) {
    if (!written.receipts.empty()) t.send(source, std::move(written));
  }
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
      next.how = plan_->foresee(next.record) == forecast::taken ? packing::batched : packing::doubtful;
    }
    if (next.how != packing::batched || own.failures > 0 || refuses_unforeseen(topic_of(lane->first), t.now)) {
      if (own.in_flight > 0) return;
      own.now = flow::single;
    }
    send_next(lane, t);
  }
}

bool kafka_sink::topic_is_ready(keyed_stream* lane, turn& t) {
  stream& own = lane->second;
  const std::string& name = topic_of(lane->first);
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
  packed_output record = next.record;
  if (next.kind != output_kind::emitted && record.partition() >= own_topics_.at(topic_of(lane->first)).partitions) {
    output anywhere = record.unpack();
    anywhere.partition.reset();
    record = packed_output{anywhere};
  }
  const std::uint64_t delivery_id = t.fresh_numbers(1);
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
                                      failed.record.wire_size(), failed.record.topic(), report.error);
  if (failed.kind != output_kind::emitted && report.fault == write_fault::too_large) {
    output shorter = failed.record.unpack();
    drop_error_text(shorter);
    failed.record = packed_output{shorter};
  } else if (failed.kind != output_kind::emitted) {
    own_topics_[topic_of(lane->first)].partitions.reset();  // It may have been deleted.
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
  const std::string topic{failed.record.topic()};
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
                    late.record.topic(), readable(time_for_an_answer), fix_for_silence);
    t.send(source, output_delayed{late.origin, why});
  }
}

std::unique_ptr<actor> make_kafka_sink(plan_ptr plan) { return std::make_unique<kafka_sink>(std::move(plan)); }

}  // namespace troupe::core

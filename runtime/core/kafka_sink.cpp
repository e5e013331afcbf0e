#include "core/kafka_sink.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include "core/dead_letter.hpp"
#include "core/outputs.hpp"

namespace troupe::core {
namespace {

constexpr backoff resend_backoff{std::chrono::milliseconds{100}, std::chrono::seconds{5}};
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

void kafka_sink::on_letter(const letter& mail, turn& t) {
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
  if (orphaned_bytes_ <= most_orphaned_bytes) return;
  for (const auto producer : {ports::producer, ports::unbatched_producer}) t.send(producer, drop_unsent{});
}

void kafka_sink::on(outputs_emitted emitted, turn& t) {
  if (sources_.emplace(emitted.source, emitted.name).second) t.watch(emitted.source.id);
  for (pending_output& each : emitted.outputs) {
    keyed_stream* lane = &*streams_.try_emplace({emitted.source.id, each.origin.lane, each.record.topic}).first;
    stream& own = lane->second;
    own.entries.push_back({each.origin, std::make_shared<const output>(std::move(each.record)), each.kind});
    if (own.failures == 0) send(lane, own.entries.back(), t);
  }
}

void kafka_sink::on(const deliveries& batch, turn& t) {
  for (const delivery_report& report : batch.reports) {
    if (const auto orphan = orphans_.extract(report.ticket)) orphaned_bytes_ -= orphan.mapped();
    const auto sent = in_flight_.extract(report.ticket);
    if (!sent) continue;
    const auto [lane, reported] = sent.mapped();
    --lane->second.in_flight;
    reported->written = report.error.empty();
    if (!reported->written) refuse(lane, *reported, report, t);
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
      const entry& first = lane->second.entries.front();
      const std::string why = fmt::format("its {} cannot be written: {}", name_of(first.kind), prepared.error);
      t.send(source_of(key), output_delayed{first.origin, why});
      retry_later(lane, t);
    }
  }
}

void kafka_sink::advance(turn& t) {
  while (next_wake() <= t.now) {
    if (keyed_stream* lane = find(due_.extract(due_.begin()).value().second)) resume(lane, t);
  }
  for (auto& [producer, order] : std::exchange(unsent_, {})) t.send(producer, std::move(order));
  for (auto& [source, written] : std::exchange(unacknowledged_, {})) t.send(source, std::move(written));
}

kafka_sink::keyed_stream* kafka_sink::find(const stream_key& key) {
  const auto found = streams_.find(key);
  return found == streams_.end() ? nullptr : &*found;
}

void kafka_sink::send(keyed_stream* lane, entry& next, turn& t) {
  stream& own = lane->second;
  if (own.halted) return;
  std::shared_ptr<const output> record = next.record;
  if (next.kind != output_kind::emitted) {
    destination& topic = own_topics_[record->topic];
    const bool unchecked = !topic.partitions || t.now >= topic.check_at;
    if (unchecked && !std::exchange(topic.asked, true)) {
      t.send(ports::producer, prepare_topic{record->topic, sources_.at(source_of(lane->first))->topic});
    }
    if (!topic.partitions || (unchecked && own.in_flight == 0)) {
      own.halted = true;
      if (own.in_flight == 0) topic.waiting.insert(lane->first);  // Otherwise `settle` takes it from there.
      return;
    }
    if (record->partition >= topic.partitions) {
      auto anywhere = std::make_shared<output>(*record);
      anywhere->partition.reset();
      record = std::move(anywhere);
    }
  }
  const auto ticket = static_cast<std::uint64_t>(t.fresh_id());
  in_flight_[ticket] = {lane, &next};
  ++own.in_flight;
  unsent_[own.unbatched ? ports::unbatched_producer : ports::producer].records.emplace_back(ticket, std::move(record));
}

// Entries that were written after the failed one are sent again too, so that the last copy of each is in order.
void kafka_sink::resume(keyed_stream* lane, turn& t) {
  stream& own = lane->second;
  own.halted = false;
  own.unbatched = own.outgrew_batch;
  for (entry& each : own.entries) each.written = false;
  for (entry& each : own.entries) {
    send(lane, each, t);
    if (own.failures > 0) break;
  }
}

void kafka_sink::refuse(keyed_stream* lane, entry& refused, const delivery_report& report, turn& t) {
  stream& own = lane->second;
  const bool first_refusal = !std::exchange(own.halted, true);
  const std::string topic = refused.record->topic;
  if (report.too_large && !own.unbatched) {
    own.outgrew_batch = true;
    const std::string text = fmt::format("a batch for {} was too large, so its records go one by one", topic);
    return t.send(ports::audience, log_line{log_level::warning, text, "large batch"});
  }
  const bool is_copy = refused.kind != output_kind::emitted;
  if (is_copy && report.too_large) {
    auto shorter = std::make_shared<output>(*refused.record);
    drop_error_text(*shorter);
    refused.record = std::move(shorter);
  } else if (is_copy) {
    own_topics_[topic].partitions.reset();  // It may have been deleted.
  }
  if (!first_refusal) return;
  const std::string why = fmt::format("its {} of {} bytes cannot be written to {}: {}", name_of(refused.kind),
                                      wire_size(*refused.record), topic, report.error);
  t.send(source_of(lane->first), output_delayed{refused.origin, why});
}

void kafka_sink::settle(keyed_stream* lane, turn& t) {
  stream& own = lane->second;
  for (; !own.entries.empty() && own.entries.front().written; own.entries.pop_front()) {
    unacknowledged_[source_of(lane->first)].receipts.push_back(own.entries.front().origin);
  }
  if (own.in_flight > 0) return;
  if (own.entries.empty()) {
    streams_.erase(streams_.find(lane->first));
  } else if (own.halted) {
    retry_later(lane, t);
  } else {  // The one that was tried alone went through.
    own.failures = 0;
    resume(lane, t);
  }
}

void kafka_sink::retry_later(keyed_stream* lane, turn& t) {
  due_.emplace(later(t.now, backoff_after(++lane->second.failures, resend_backoff, t.chance())), lane->first);
}

}  // namespace troupe::core

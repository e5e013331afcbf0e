#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <string>

#include "config/options.hpp"
#include "config/policy.hpp"
#include "config/steps.hpp"

namespace troupe::config {
namespace {

using std::chrono::milliseconds;

constexpr milliseconds default_session{30'000};
constexpr milliseconds default_heartbeat{3'000};
constexpr milliseconds transaction_interval{100};
// Readers and the next owner wait this long for a dead member's transaction.
constexpr milliseconds transaction_timeout{10'000};
constexpr std::int64_t default_fetch_bytes = 4'194'304;

constexpr std::array owned{
    preset{"enable.auto.commit", "false",
           "a commit on a timer could pass an unfinished record, and a crash would lose it"},
    preset{"enable.auto.offset.store", "false", "a record counts once it is finished, not once it is fetched"},
    preset{"enable.partition.eof", "true", "commits must pass transaction markers and gaps at a partition's end"},
    preset{"enable.idempotence", "true", "a retried write must not repeat or reorder outputs"},
    preset{"acks", "all", "a record is finished only when its outputs are safe on every in-sync replica"},
    preset{"message.timeout.ms", "0", "outputs wait out an outage instead of being dropped"},
    preset{"transactional.id", "", "each member needs an id of its own, which troupe.transactions=true gives it"},
};

/// Owned too, but already librdkafka's defaults. They are not passed on, since it warns about some even then.
constexpr std::array left_alone{
    preset{"delivery.report.only.error", "false", "a record is finished when its outputs are acknowledged"},
    preset{"enable.gapless.guarantee", "false", "one failed output must not stop the producer"},
    preset{"queue.buffering.backpressure.threshold", "1", "the idempotent producer needs it"},
    preset{"queuing.strategy", "fifo", "outputs keep their order"},
    preset{"offset.store.method", "broker", "the next owner of a partition must find its offset"},
    preset{"enabled_events", "0", "Troupe chooses the events that it reads"},
    preset{"log.queue", "false", "Troupe passes librdkafka's log to its own logger"},
};

constexpr std::array defaults{
    preset{"auto.offset.reset", "earliest", "A new group skips nothing."},
    preset{"isolation.level", "read_committed", "Aborted records are never handled."},
    preset{"check.crcs", "true", "A batch that was damaged on a disk or a link never reaches a handler."},
    preset{"fetch.wait.max.ms", "50", "An idle partition delays the others on its broker by this much."},
    preset{"fetch.queue.backoff.ms", "2", "A partition whose prefetch was full is soon fetched again."},
    preset{"queued.min.messages", "6000", "The prefetch of one partition, in records."},
    preset{"queued.max.messages.kbytes", "768", "The prefetch of one partition, in kilobytes."},
    preset{"max.partition.fetch.bytes", "524288", "How far one fetch can overshoot that."},
    preset{"topic.metadata.refresh.interval.ms", "10000", "New topics and partitions are found soon."},
    preset{"topic.metadata.propagation.max.ms", "5000", "A missing output topic is reported soon."},
    preset{"partitioner", "murmur2_random", "Keys land where Java's producer puts them."},
    preset{"queue.buffering.max.messages", "2147483647", "Troupe's own budget bounds the outputs."},
    preset{"queue.buffering.max.kbytes", "2147483647", "Likewise."},
};

void refuse_override(draft& all, const preset& rule) {
  const auto given = all.find(rule.key);
  all.drop(rule.key);
  if (!given || given->value == rule.value) return;
  const auto other_way = rule.value.empty() ? "" : fmt::format(", or set it to {}", rule.value);
  all.refuse(*given, fmt::format("Troupe owns this setting, because {}; remove it{}", rule.reason, other_way));
}

/// A default gives way to what the user set, so that setting one value does not make another wrong.
void put_dependent_defaults(draft& all) {
  const auto put = [&](std::string_view key, std::int64_t number) { all.put_default(key, std::to_string(number)); };
  const core::tuning usual;

  if (all.text("group.protocol") != "consumer") {
    put("session.timeout.ms", default_session.count());
    const milliseconds session{all.number("session.timeout.ms").value_or(default_session.count())};
    put("heartbeat.interval.ms", std::clamp(session / 3, milliseconds{1}, default_heartbeat).count());
    put("troupe.lease.ms", session.count());
  }
  if (const auto shutdown = all.number("troupe.shutdown.timeout.ms")) {
    put("troupe.drain.timeout.ms", std::min(milliseconds{*shutdown} / 2, usual.drain_timeout).count());
  }
  if (all.text("troupe.transactions") == "true") {
    refuse_override(
        all, {"isolation.level", "read_committed", "with transactions, a new owner must wait for the last one's"});
    all.put_default("isolation.level", "read_committed");
    put("troupe.commit.interval.ms", transaction_interval.count());
    put("transaction.timeout.ms", transaction_timeout.count());
  }
  put("fetch.max.bytes", std::max(default_fetch_bytes, all.number("max.partition.fetch.bytes").value_or(0)));
  // Event Hubs closes the connection at a request above 1,046,528 bytes, so the output would be retried for ever.
  if (all.text("bootstrap.servers").find(".servicebus.") != std::string::npos) put("troupe.largest.output", 1'000'000);
  if (all.find("debug")) all.put_default("troupe.log.level", "debug");
}

}  // namespace

std::span<const preset> owned_properties() { return owned; }

std::span<const preset> default_properties() { return defaults; }

void apply_policy(draft& all) {
  for (const auto& rule : left_alone) refuse_override(all, rule);
  for (const auto& rule : owned) {
    refuse_override(all, rule);
    if (!rule.value.empty()) all.put_default(rule.key, rule.value);
  }
  for (const auto& each : defaults) all.put_default(each.key, each.value);
  put_dependent_defaults(all);
  for (const auto& each : options()) {
    if (const std::string usual = default_of(each); !usual.empty()) all.put_default(each.name, usual);
  }
}

}  // namespace troupe::config

#include "testing/cluster/fake_cluster.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "core/base/invariant.hpp"
#include "core/base/partitioner.hpp"

namespace troupe::testing {

void fake_cluster::create_topic(const std::string& topic, int count) {
  if (count < 1) throw std::invalid_argument{fmt::format("{} needs at least 1 partition, not {}", topic, count)};
  if (!topics_.try_emplace(topic, topic_state{count}).second) {
    throw std::invalid_argument{fmt::format("{} exists already; create it before anything is written to it", topic)};
  }
  for (std::int32_t number = 0; number < count; ++number) partitions[{topic, number}];
}

std::int32_t fake_cluster::ensure_topic(const std::string& topic) {
  if (!topics_.contains(topic)) create_topic(topic, 1);
  return topics_.at(topic).partitions;
}

std::int32_t fake_cluster::ensure_topic_like(const std::string& topic, const std::string& model) {
  if (!topics_.contains(topic)) create_topic(topic, ensure_topic(model));
  return ensure_topic(topic);
}

std::int32_t fake_cluster::partition_of(const std::string& topic, std::string_view key) const {
  return core::partition_of(key, topics_.at(topic).partitions);
}

std::map<std::string, std::int32_t> fake_cluster::partition_counts() const {
  std::map<std::string, std::int32_t> counts;
  for (const auto& [name, topic] : topics_) counts.emplace(name, topic.partitions);
  return counts;
}

void fake_cluster::append(output record) {
  const std::int64_t offset = place(record);
  publish(offset, std::move(record));
}

void fake_cluster::commit(const offset_commit& position) {
  log& stored = partitions.at(position.source);
  stored.committed = position.next;
  stored.metadata = position.metadata;
}

fake_cluster::producer fake_cluster::init_transactions(const std::string& id) {
  transaction& last = producers_[id];
  close(last);
  return {id, ++last.epoch};
}

std::int64_t fake_cluster::append(const producer& who, output record) {
  transaction& open = transaction_of(who);
  const std::int64_t offset = place(record);
  open.first_offsets.try_emplace({record.topic, record.partition.value()}, offset);
  open.records.emplace_back(offset, std::move(record));
  return offset;
}

void fake_cluster::send_offset(const producer& who, offset_commit position) {
  const topic_partition source = position.source;
  transaction_of(who).offsets.insert_or_assign(source, std::move(position));
}

bool fake_cluster::commit_transaction(const producer& who) {
  if (is_fenced(who)) return false;
  transaction ended = close(transaction_of(who));
  for (const auto& [source, position] : ended.offsets) commit(position);
  for (auto& [offset, record] : ended.records) publish(offset, std::move(record));
  return true;
}

void fake_cluster::abort_transaction(const producer& who) {
  if (!is_fenced(who)) close(transaction_of(who));
}

std::int64_t fake_cluster::stable_end(const topic_partition& source) const {
  std::int64_t end = partitions.at(source).end;
  for (const auto& [id, open] : producers_) {
    const auto first = open.first_offsets.find(source);
    if (first != open.first_offsets.end()) end = std::min(end, first->second);
  }
  return end;
}

bool fake_cluster::has_pending_offset(const topic_partition& source) const {
  return std::ranges::any_of(producers_, [&](const auto& entry) { return entry.second.offsets.contains(source); });
}

std::vector<output> fake_cluster::records(const std::string& topic) const {
  std::vector<output> all;
  if (!topics_.contains(topic)) return all;
  for (const auto& [number, offset] : topics_.at(topic).written) {
    all.push_back(partitions.at({topic, number}).records.at(offset));
  }
  return all;
}

std::int64_t fake_cluster::place(output& record) {
  const std::int32_t count = ensure_topic(record.topic);
  if (!record.partition) {
    record.partition =
        record.key ? partition_of(record.topic, *record.key) : topics_.at(record.topic).next_for_null++ % count;
  }
  if (!record.timestamp) record.timestamp = clock_();
  const auto found = partitions.find({record.topic, *record.partition});
  if (found == partitions.end()) {
    throw std::out_of_range{
        fmt::format("{} has no partition {}; create it with more", record.topic, *record.partition)};
  }
  return found->second.end++;
}

void fake_cluster::publish(std::int64_t offset, output record) {
  const topic_partition where{record.topic, record.partition.value()};
  topics_.at(where.topic).written.emplace_back(where.partition, offset);
  const output& stored = partitions.at(where).records.emplace(offset, std::move(record)).first->second;
  if (on_record) on_record(offset, stored);
}

fake_cluster::transaction& fake_cluster::transaction_of(const producer& who) {
  core::invariant(!is_fenced(who), "a fenced producer writes nothing");
  return producers_.at(who.id);
}

fake_cluster::transaction fake_cluster::close(transaction& open) {
  for (const auto& [where, first] : open.first_offsets) ++partitions.at(where).end;
  return std::exchange(open, {open.epoch});
}

}  // namespace troupe::testing

#include "kafka/producer/output_queuer.hpp"

#include <algorithm>
#include <numeric>
#include <string>
#include <utility>

namespace troupe::kafka {
namespace {

// librdkafka holds the topic's lock meanwhile.
constexpr std::size_t largest_batch = 1'000;

// How many partitions librdkafka knew of when it last placed a record on this thread. It tells that to nobody else.
thread_local std::int32_t partitions_seen = 0;  // NOLINT(cppcoreguidelines-avoid-non-const-global-variables)

std::int32_t watched_partitioner(const rd_kafka_topic_t* topic, const void* key, std::size_t size,
                                 std::int32_t partitions, void* /*of_topic*/, void* /*of_record*/) {
  partitions_seen = partitions;
  return rd_kafka_msg_partitioner_murmur2_random(topic, key, size, partitions, nullptr, nullptr);
}

// `rd_kafka_produce_batch` takes neither headers nor timestamps.
bool is_plain(const core::packed_output& record) { return record.headers().empty() && !record.time(); }

void point_at(core::nullable_bytes bytes, void*& data, std::size_t& size) {
  if (!bytes) return;
  data = const_cast<char*>(bytes->data());  // NOLINT(cppcoreguidelines-pro-type-const-cast): it only copies them.
  size = bytes->size();
}

// A counting sort, which keeps each partition's order.
template <class Entry>
std::vector<Entry> by_partition(std::span<const Entry> all, std::int32_t partitions) {
  std::vector<std::size_t> places(static_cast<std::size_t>(partitions));
  for (const Entry& each : all) ++places[static_cast<std::size_t>(each.partition)];
  std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
  std::vector<Entry> sorted(all.size());
  for (const Entry& each : all) sorted[places[static_cast<std::size_t>(each.partition)]++] = each;
  return sorted;
}

}  // namespace

conf_ptr output_queuer::make_producer_conf(const properties& settings) {
  conf_ptr conf = make_conf(settings);
  if (const auto found = settings.find("partitioner"); found != settings.end() && found->second == "murmur2_random") {
    rd_kafka_topic_conf_set_partitioner_cb(rd_kafka_conf_get_default_topic_conf(conf.get()), watched_partitioner);
  }
  return conf;
}

void output_queuer::add(rd_kafka_t& producer, const core::packed_output& record, void* opaque) {
  if (&producer != producer_) flush();
  producer_ = &producer;
  topics_[record.topic()].push_back({&record, opaque, record.partition().value_or(RD_KAFKA_PARTITION_UA)});
}

void output_queuer::flush() {
  for (auto& [name, entries] : std::exchange(topics_, {})) queue_topic(name, entries);
}

// 0 unless `watched_partitioner` has placed the output.
std::int32_t output_queuer::queue_and_count_partitions(rd_kafka_topic_t& topic, const entry& one) {
  partitions_seen = 0;
  queue_in_order(topic, {&one, 1});
  return partitions_seen;
}

// Outputs can be sorted only if all name their partitions, or if their keys alone place them.
void output_queuer::queue_topic(std::string_view name, std::span<entry> all) {
  const topic_ptr topic{rd_kafka_topic_new(producer_, std::string{name}.c_str(), nullptr)};
  if (!topic) {
    const rd_kafka_resp_err_t why = rd_kafka_last_error();
    for (const entry& each : all) on_refusal_(each.opaque, why);
    return;
  }
  const auto [lowest, highest] = std::ranges::minmax(all, {}, &entry::partition);
  if (lowest.partition >= 0 && highest.partition < std::ssize(all)) {
    return queue_in_order(*topic, by_partition<entry>(all, highest.partition + 1));
  }
  const std::int32_t partitions = queue_and_count_partitions(*topic, all.front());
  const std::span<entry> rest = all.subspan(1);
  const auto goes_by_key = [](const entry& each) { return each.record->key() && !each.record->partition(); };
  if (partitions == 0 || std::ssize(rest) < partitions || !std::ranges::all_of(rest, goes_by_key)) {
    return queue_in_order(*topic, rest);
  }
  for (entry& each : rest) {
    const std::string_view key = each.record->key().value_or("");
    each.partition =
        rd_kafka_msg_partitioner_murmur2(topic.get(), key.data(), key.size(), partitions, nullptr, nullptr);
  }
  queue_in_order(*topic, by_partition<entry>(rest, partitions));
}

void output_queuer::queue_in_order(rd_kafka_topic_t& topic, std::span<const entry> all) {
  while (!all.empty()) {
    const entry& first = all.front();
    if (!is_plain(*first.record)) {
      if (const auto error = produce(*producer_, *first.record, first.opaque, first.partition))
        on_refusal_(first.opaque, error);
      all = all.subspan(1);
      continue;
    }
    const auto joins = [&](const entry& each) { return each.partition == first.partition && is_plain(*each.record); };
    const auto most = all.first(std::min(all.size(), largest_batch));
    const std::span<const entry> alike{most.begin(), std::ranges::find_if_not(most, joins)};
    queue_batch(topic, first.partition, alike);
    all = all.subspan(alike.size());
  }
}

void output_queuer::queue_batch(rd_kafka_topic_t& topic, std::int32_t partition, std::span<const entry> all) {
  batch_.clear();
  for (const entry& each : all) {
    rd_kafka_message_t& message = batch_.emplace_back();
    point_at(each.record->key(), message.key, message.key_len);
    point_at(each.record->value(), message.payload, message.len);
    message._private = each.opaque;
  }
  rd_kafka_produce_batch(&topic, partition, RD_KAFKA_MSG_F_COPY, batch_.data(), static_cast<int>(batch_.size()));
  for (const rd_kafka_message_t& each : batch_) {
    if (each.err != RD_KAFKA_RESP_ERR_NO_ERROR) on_refusal_(each._private, each.err);
  }
}

}  // namespace troupe::kafka

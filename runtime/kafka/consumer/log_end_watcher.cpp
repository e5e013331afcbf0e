#include "kafka/consumer/log_end_watcher.hpp"

#include <optional>
#include <set>

#include "kafka/admin/leader_query.hpp"
#include "kafka/client/connection.hpp"
#include "workers/thread_name.hpp"

namespace troupe::kafka {
namespace {

constexpr std::chrono::seconds ends_timeout{3};

// Kafka's own tool reckons lag up to the high watermark, and so shows a transaction that a producer has left open.
properties for_scouting(properties settings) {
  detach_from_group(settings);
  settings["isolation.level"] = "read_uncommitted";
  return settings;
}

// Nothing if any leader fails.
std::optional<core::ends_read> ask_at_once(rd_kafka_t& client, const std::vector<topic_partition>& partitions) {
  const list_ptr list = make_list(partitions);
  for (rd_kafka_topic_partition_t& each : elements(*list)) each.offset = RD_KAFKA_OFFSET_END;
  if (rd_kafka_offsets_for_times(&client, list.get(), in_ms(ends_timeout)) != RD_KAFKA_RESP_ERR_NO_ERROR) return {};
  core::ends_read found;
  for (const rd_kafka_topic_partition_t& each : elements(*list)) {
    if (each.err != RD_KAFKA_RESP_ERR_NO_ERROR || each.offset < 0) continue;
    found.ends[{each.topic, each.partition}] = each.offset;
  }
  return found;
}

// It costs fresh metadata, but a leader that is down hides only its own partitions.
core::ends_read ask_apart(rd_kafka_t& client, const std::vector<topic_partition>& partitions) {
  std::set<std::string> topics;
  std::vector<topic_ptr> handles;  // The metadata covers the topics that have one.
  for (const topic_partition& each : partitions) {
    if (topics.insert(each.topic).second)
      handles.emplace_back(rd_kafka_topic_new(&client, each.topic.c_str(), nullptr));
  }
  const rd_kafka_metadata_t* answer = nullptr;
  rd_kafka_metadata(&client, 0, nullptr, &answer, in_ms(ends_timeout));
  const metadata_ptr cluster{answer};
  core::ends_read found;
  if (!cluster) return found;
  for (const auto& [source, end] : ask_leaders(client, *cluster, topics, ends_timeout).ends) {
    if (end.offset) found.ends[source] = *end.offset;
  }
  return found;
}

}  // namespace

log_end_watcher::log_end_watcher(properties consumer_settings, std::function<std::vector<topic_partition>()> wanted,
                                 std::function<void(core::ends_read)> tell)
    : settings_{for_scouting(std::move(consumer_settings))},
      wanted_{std::move(wanted)},
      tell_{std::move(tell)},
      thread_{[this] { run(); }} {}

log_end_watcher::~log_end_watcher() {
  leaving_ = true;
  bell_.ring();
  thread_.join();
}

void log_end_watcher::run() {
  workers::name_this_thread("troupe-lag");
  std::optional<connection> link;
  for (; !leaving_; std::ignore = bell_.take(core::publication_interval)) {
    const std::vector<topic_partition> partitions = wanted_();
    if (partitions.empty()) continue;
    try {
      if (!link) link.emplace(RD_KAFKA_CONSUMER, settings_);
      rd_kafka_poll(link->client.get(), 0);
      std::optional<core::ends_read> found = ask_at_once(*link->client, partitions);
      if (!found && !leaving_) found = ask_apart(*link->client, partitions);
      if (found && !leaving_) tell_(std::move(*found));
    } catch (const std::runtime_error&) {
      link.reset();  // The process is out of files or threads. Lag stays unknown meanwhile.
    }
  }
}

}  // namespace troupe::kafka

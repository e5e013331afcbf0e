#include "kafka/tools/log_reader.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/format.h>

#include <thread>
#include <utility>

#include "core/messages/ports.hpp"
#include "kafka/client/connection.hpp"
#include "kafka/consumer/offsets.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

properties for_reading(properties settings) {
  detach_from_group(settings);
  settings["auto.offset.reset"] = "error";
  settings["enable.auto.commit"] = "false";
  settings["enable.partition.eof"] = "true";
  settings["isolation.level"] = "read_committed";
  return settings;
}

bool is_leader_missing(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION || error == RD_KAFKA_RESP_ERR_LEADER_NOT_AVAILABLE ||
         error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || error == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION;
}

}  // namespace

log_reader::log_reader(properties settings, std::chrono::milliseconds timeout)
    : link_{std::make_unique<connection>(RD_KAFKA_CONSUMER, for_reading(std::move(settings)))}, timeout_{timeout} {}

log_reader::~log_reader() = default;

core::offset_range log_reader::extent(const topic_partition& source) {
  core::offset_range range{};
  for (const auto deadline = clock::now() + timeout_;; std::this_thread::sleep_for(20ms)) {
    const auto error = rd_kafka_query_watermark_offsets(link_->client.get(), source.topic.c_str(), source.partition,
                                                        &range.begin, &range.end, in_ms(timeout_));
    if (is_leader_missing(error) && clock::now() < deadline) continue;
    check(error, fmt::format("read the offsets of {}", core::to_string(source)));
    return range;
  }
}

std::int64_t log_reader::high_watermark(const topic_partition& source) {
  std::int64_t end = 0;
  check(read_watermark(*link_->client, source, RD_KAFKA_OFFSET_SPEC_LATEST, timeout_, end),
        "find the end of " + core::to_string(source));
  return end;
}

// Only librdkafka's older consumer calls do without a group.
bool log_reader::read(const topic_partition& source, core::offset_range range,
                      const std::function<bool(stored_record)>& visit) {
  if (range.begin >= range.end) return true;
  std::int64_t next = range.begin;
  const auto action = [&] { return "read " + core::to_string(source, next); };
  const topic_ptr topic{rd_kafka_topic_new(link_->client.get(), source.topic.c_str(), nullptr)};
  if (!topic || rd_kafka_consume_start(topic.get(), source.partition, range.begin) != 0) {
    fail(action(), rd_kafka_err2str(rd_kafka_last_error()));
  }
  const absl::Cleanup stop = [&] { rd_kafka_consume_stop(topic.get(), source.partition); };

  while (next < range.end) {
    const message_ptr message{rd_kafka_consume(topic.get(), source.partition, in_ms(timeout_))};
    if (!message) {
      rd_kafka_poll(link_->client.get(), 0);
      fail(action(), link_->trouble.empty() ? "timed out" : link_->trouble);
    }
    if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {  // Only this moves past a trailing transaction marker.
      next = message->offset;
      continue;
    }
    if (message->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      fail(action(), "the records here were deleted meanwhile; try again");
    }
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR) check_fetched(*message, action());
    // The CRC does not cover a batch's offset.
    if (message->offset < next || (message->offset >= range.end && message->offset >= extent(source).end)) {
      fail_at_damage(action(), fmt::format("a record claims the offset {}", message->offset));
    }
    if (message->offset < range.end && !visit(copy_of(*message))) return false;
    next = message->offset + 1;
  }
  return true;
}

}  // namespace troupe::kafka

#include "kafka/consumer/changelogs.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <condition_variable>
#include <map>
#include <mutex>
#include <vector>

#include "kafka/admin/log_ends.hpp"
#include "kafka/admin/topic_maker.hpp"
#include "kafka/client/connection.hpp"
#include "kafka/consumer/log_ids.hpp"
#include "kafka/consumer/offsets.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr std::size_t most_clients = 4;
constexpr std::size_t batch_bytes = 4U << 20U;
constexpr auto request_timeout = 5s;
constexpr auto report_interval = 5s;
// A read that gets nowhere for so long gives its client to others, and goes on later from its checkpoint.
constexpr auto patience = 15s;

properties for_restoring(properties settings) {
  detach_from_group(settings);
  settings["auto.offset.reset"] = "error";  // Records that are deleted meanwhile must not be passed over.
  settings["queued.min.messages"] = "50000";
  settings["queued.max.messages.kbytes"] = "8192";
  return settings;
}

class changelogs final : public core::changelog_reader {
 public:
  changelogs(properties consumer_settings, properties producer_settings, std::size_t largest_record, reporter reports)
      : settings_{for_restoring(std::move(consumer_settings))},
        largest_record_{largest_record},
        reports_{std::move(reports)},
        topics_{producer_settings, reports_} {}

  extent prepare(const topic_partition& changelog, const std::string& model, const std::stop_token& stop) override {
    const auto client = borrow(stop);
    const std::string action = "find the end of " + core::to_string(changelog);
    try {
      make_sure_of(changelog, model);
      const log_survey seen = survey_logs(*client, {changelog.topic}, request_timeout);
      if (!seen.present.contains(changelog.topic)) fail(action, "the brokers do not describe it");
      const auto id = seen.ids.find(changelog.topic);
      extent whole{id == seen.ids.end() ? 0 : id->second.topic, 0};
      check(read_watermark(*client, changelog, RD_KAFKA_OFFSET_SPEC_EARLIEST, request_timeout, whole.start), action);
      check(read_watermark(*client, changelog, RD_KAFKA_OFFSET_SPEC_LATEST, request_timeout, whole.end), action);
      return whole;
    } catch (const std::runtime_error&) {
      const std::lock_guard lock{topics_mutex_};
      partition_counts_.erase(changelog.topic);  // It may have been deleted.
      throw;
    }
  }

  // Only librdkafka's older consumer calls do without a group.
  void read(const topic_partition& changelog, core::offset_range range, const receiver& take,
            const std::stop_token& stop) override {
    const auto client = borrow(stop);
    const std::string action = "read " + core::to_string(changelog);
    const topic_ptr topic{rd_kafka_topic_new(client.get(), changelog.topic.c_str(), nullptr)};
    const queue_ptr queue{rd_kafka_queue_new(client.get())};
    if (!topic || rd_kafka_consume_start_queue(topic.get(), changelog.partition, range.begin, queue.get()) != 0) {
      fail(action, rd_kafka_err2str(rd_kafka_last_error()));
    }
    const absl::Cleanup end_fetching = [&] { rd_kafka_consume_stop(topic.get(), changelog.partition); };

    const clock::time_point began = clock::now();
    batch next{range.begin};
    clock::time_point moved_at = began;
    clock::time_point reported_at = began;
    while (next.offset < range.end) {
      if (stop.stop_requested()) fail(action, "the partition was revoked");
      const clock::time_point now = clock::now();
      if (next.fill(*queue, action)) moved_at = now;
      const bool stuck = now - moved_at >= patience;
      if (next.bytes >= batch_bytes || next.offset >= range.end || stuck) next.hand_to(take);
      if (stuck) fail(action, "it does not reach its end; its leader is down, or a transaction there is still open");
      if (now - reported_at < report_interval) continue;
      reported_at = now;
      reports_.log(
          {log_level::info,
           fmt::format("restoring from {}: {}%, at offset {} of {}", core::to_string(changelog),
                       (next.offset - range.begin) * 100 / (range.end - range.begin), next.offset, range.end)});
    }
    if (next.total == 0) return;
    const auto took = std::chrono::ceil<std::chrono::milliseconds>(clock::now() - began);
    reports_.log({log_level::info,
                  fmt::format("restored {} changes from {} in {}", next.total, core::to_string(changelog, range.begin),
                              core::readable(took)),
                  "restored state", 100});
  }

 private:
  // The changes that the store has yet to get.
  struct batch {
    std::int64_t offset;
    std::vector<state_change> changes{};
    std::size_t bytes = 0;
    std::ptrdiff_t total = 0;  // Of the handlers' changes. The keys of a partition's own begin with 0.

    // Waits briefly. Returns whether `offset` moved.
    bool fill(rd_kafka_queue_t& queue, std::string_view action) {
      const std::int64_t before = offset;
      for (int wait_ms = 100; bytes < batch_bytes; wait_ms = 0) {
        const message_ptr message{rd_kafka_consume_queue(&queue, wait_ms)};
        if (!message) break;
        if (message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF) {  // Only this passes markers and aborted records.
          offset = std::max(offset, message->offset);
          continue;
        }
        if (message->err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
          fail(action, "this user may not; grant it READ");
        check(message->err, action);
        offset = message->offset + 1;
        if (message->key_len == 0) continue;  // Not Troupe's.
        changes.push_back(
            {{static_cast<const char*>(message->key), message->key_len}, nullable(message->payload, message->len)});
        bytes += sizeof(state_change) + message->key_len + message->len;
      }
      return offset != before;
    }

    void hand_to(const receiver& take) {
      take(changes, offset);
      total += std::ranges::count_if(changes, [](const state_change& each) { return !each.key.starts_with('0'); });
      changes.clear();
      bytes = 0;
    }
  };

  void make_sure_of(const topic_partition& changelog, const std::string& model) {
    const std::lock_guard lock{topics_mutex_};
    std::int32_t& count = partition_counts_[changelog.topic];
    const absl::Cleanup disconnect = [this] { topics_.disconnect(); };
    if (changelog.partition >= count) count = topics_.prepare_changelog(changelog, model, largest_record_);
  }

  // The client goes back when the last copy does.
  std::shared_ptr<rd_kafka_t> borrow(const std::stop_token& stop) {
    std::unique_lock lock{clients_mutex_};
    if (!returned_.wait(lock, stop, [this] { return lent_ < most_clients; }) || stop.stop_requested()) {
      fail("load the state", "the partition was revoked");
    }
    if (idle_.empty()) idle_.push_back(reports_.make_client(RD_KAFKA_CONSUMER, settings_, 0));
    rd_kafka_t* const lent = idle_.back().release();
    idle_.pop_back();
    ++lent_;
    lock.unlock();
    return {lent, [this](rd_kafka_t* client) {
              drop_events(*client);
              const std::lock_guard held{clients_mutex_};
              idle_.emplace_back(client);
              --lent_;
              returned_.notify_all();
            }};
  }

  properties settings_;
  std::size_t largest_record_;
  reporter reports_;

  std::mutex topics_mutex_;
  topic_maker topics_;
  partition_counts partition_counts_;

  std::mutex clients_mutex_;
  std::condition_variable_any returned_;
  std::vector<client_ptr> idle_;
  std::size_t lent_ = 0;
};

}  // namespace

std::shared_ptr<core::changelog_reader> make_changelog_reader(properties consumer_settings,
                                                              properties producer_settings, std::size_t largest_record,
                                                              std::function<void(const core::log_line&)> log) {
  return std::make_shared<changelogs>(std::move(consumer_settings), std::move(producer_settings), largest_record,
                                      reporter{std::move(log)});
}

}  // namespace troupe::kafka

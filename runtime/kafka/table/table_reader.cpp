#include "kafka/table/table_reader.hpp"

#include <absl/cleanup/cleanup.h>
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "core/table/table_rows.hpp"
#include "kafka/admin/log_ends.hpp"
#include "kafka/client/connection.hpp"
#include "kafka/client/reporter.hpp"
#include "kafka/consumer/log_ids.hpp"
#include "workers/thread_name.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;

constexpr auto between_table_checks = 1s;
constexpr auto table_timeout = 3s;
constexpr auto longest_table_poll = 50ms;

properties for_tables(properties settings, const char* isolation) {
  detach_from_group(settings);
  settings["auto.offset.reset"] = "earliest";
  settings["isolation.level"] = isolation;
  return settings;
}

// The rows may be of records that the topic no longer has.
struct topic_went_back : std::runtime_error {
  using std::runtime_error::runtime_error;
};

}  // namespace

// One reading of the topic from its start.
class table_reader::session {
 public:
  explicit session(table_reader& owner)
      : owner_{owner},
        table_{*owner.table_},
        surveyor_{reports_.make_client(RD_KAFKA_CONSUMER, for_tables(owner.settings_, "read_uncommitted"), 0)},
        client_{reports_.make_client(RD_KAFKA_CONSUMER, for_tables(owner.settings_, "read_committed"), 0)} {}
  session(const session&) = delete;
  session& operator=(const session&) = delete;
  session(session&&) = delete;
  session& operator=(session&&) = delete;
  ~session() {
    for (const auto& [partition, each] : positions_) rd_kafka_consume_stop(topic_.get(), partition);
  }

  void step() {
    try {
      if (const auto now = std::chrono::steady_clock::now(); now >= next_check_) check_topic(now);
      read();
    } catch (const cluster_error& error) {
      owner_.report(error.what());
    }
    const auto is_reached = [](const auto& each) { return each.second.next >= each.second.wanted; };
    if (asked_at_ && std::ranges::all_of(positions_, is_reached)) {
      table_.rows->confirm(*std::exchange(asked_at_, std::nullopt));
    }
  }

 private:
  struct position {
    std::int64_t next = 0;
    std::int64_t wanted = 0;  // The end at `asked_at_`.
  };

  void check_topic(core::time_point now) {
    // However long this takes, the partitions that answer are then read for a while.
    const absl::Cleanup pause = [this] { next_check_ = std::chrono::steady_clock::now() + between_table_checks; };
    drop_events(*surveyor_);
    drop_events(*client_);
    const list_ptr ends = read_ends(*surveyor_, {table_.topic}, table_timeout);
    if (ends->cnt == 0) fail("read it", "the topic does not exist; create it, with cleanup.policy=compact");
    const log_survey seen = survey_logs(*surveyor_, {table_.topic}, table_timeout);
    if (const auto id = seen.ids.find(table_.topic); id != seen.ids.end()) {
      if (std::exchange(id_, id->second).value_or(id->second) != id->second) throw topic_went_back{"it was made anew"};
    }
    if (!topic_) topic_.reset(rd_kafka_topic_new(client_.get(), table_.topic.c_str(), nullptr));
    for (const rd_kafka_topic_partition_t& each : elements(*ends)) {
      const auto [own, is_new] = positions_.try_emplace(each.partition);
      if (is_new) rd_kafka_consume_start_queue(topic_.get(), each.partition, 0, queue_.get());
      if (each.offset < own->second.next) throw topic_went_back{"it has lost records"};
      if (!asked_at_) own->second.wanted = each.offset;
    }
    if (!asked_at_) asked_at_ = now;
  }

  // A table that is too large stops the consumer, and must not grow meanwhile.
  void read() {
    if (table_.rows->bytes() > table_.options.bytes) {
      std::ignore = owner_.bell_.take(between_table_checks);
      return;
    }
    const message_ptr message{rd_kafka_consume_queue(queue_.get(), in_ms(longest_table_poll))};
    if (!message) return;
    const bool at_end = message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    if (!at_end && message->err != RD_KAFKA_RESP_ERR_NO_ERROR) return refuse(*message);
    position& own = positions_.at(message->partition);
    if (message->offset < own.next) throw topic_went_back{"it has lost records"};
    own.next = at_end ? message->offset : message->offset + 1;
    if (at_end || message->key == nullptr) return;
    const auto bytes = [](const void* data, std::size_t size) {
      return std::string_view{static_cast<const char*>(data), size};
    };
    table_.rows->apply(
        {bytes(message->key, message->key_len),
         message->payload != nullptr ? std::optional{bytes(message->payload, message->len)} : std::nullopt,
         message->partition, timestamp{std::chrono::milliseconds{rd_kafka_message_timestamp(message.get(), nullptr)}}});
  }

  // librdkafka may go on behind a damaged batch, so the table starts again.
  static void refuse(const rd_kafka_message_t& error) {
    try {
      check_fetched(error, "read it");
    } catch (const cluster_error& refusal) {
      const bool skips = error.err == RD_KAFKA_RESP_ERR__BAD_MSG || error.err == RD_KAFKA_RESP_ERR__BAD_COMPRESSION ||
                         error.err == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED;
      if (skips) throw topic_went_back{refusal.what()};
      throw;
    }
  }

  table_reader& owner_;
  const detail::table_spec& table_;
  reporter reports_{owner_.log_};
  client_ptr surveyor_;
  client_ptr client_;
  queue_ptr queue_{rd_kafka_queue_new(client_.get())};
  topic_ptr topic_;
  std::optional<core::log_id> id_;
  std::map<std::int32_t, position> positions_;
  std::optional<core::time_point> asked_at_;
  core::time_point next_check_{};
};

table_reader::table_reader(properties consumer_settings, std::shared_ptr<const detail::table_spec> table,
                           std::function<void(const core::log_line&)> log)
    : settings_{std::move(consumer_settings)}, table_{std::move(table)}, log_{std::move(log)}, thread_{[this] {
        run();
      }} {}

table_reader::~table_reader() {
  leaving_ = true;
  bell_.ring();
  thread_.join();
}

void table_reader::run() {
  workers::name_this_thread("troupe-table");
  while (!leaving_) {
    try {
      for (session reading{*this}; !leaving_;) reading.step();
    } catch (const std::runtime_error& error) {
      table_->rows->clear();
      report(fmt::format("it is loaded again: {}", error.what()));
      std::ignore = bell_.take(between_table_checks);
    }
  }
}

void table_reader::report(const std::string& problem) const {
  table_->rows->set_problem(problem);
  log_({log_level::error, fmt::format("table {}: {}", table_->topic, problem), "table " + table_->topic});
}

}  // namespace troupe::kafka

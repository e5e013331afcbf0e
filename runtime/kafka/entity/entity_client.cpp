#include "kafka/entity/entity_client.hpp"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <mutex>

#include "kafka/admin/log_ends.hpp"
#include "kafka/admin/topic_maker.hpp"
#include "kafka/client/connection.hpp"
#include "kafka/entity/changelog_search.hpp"

namespace troupe::kafka {
namespace {

constexpr std::chrono::seconds entity_timeout{3};

// It sees beyond open transactions, since records behind one are in Kafka too. Of offsets it gets the last committed.
properties for_surveys(properties settings) {
  const std::string group = settings.at("group.id");
  detach_from_group(settings);
  settings["group.id"] = group;
  settings["isolation.level"] = "read_uncommitted";
  return settings;
}

class entity_client final : public core::entity_topics {
 public:
  entity_client(properties consumer_settings, const properties& producer_settings, std::size_t largest_record,
                reporter reports)
      : settings_{std::move(consumer_settings)},
        largest_record_{largest_record},
        reports_{std::move(reports)},
        topics_{producer_settings, reports_} {}

  void prepare(const core::mailbox_topic& mailbox, const std::string& changelog, const std::string& model) override {
    const std::lock_guard lock{topics_mutex_};
    const absl::Cleanup disconnect = [this] { topics_.disconnect(); };
    topics_.prepare_mailbox(mailbox, changelog, model, largest_record_);
  }

  core::source_positions survey(const std::vector<std::string>& topics) override {
    rd_kafka_t& client = surveyor();
    const list_ptr list = read_ends(client, topics, entity_timeout);
    core::source_positions found;
    for (rd_kafka_topic_partition_t& each : elements(*list)) {
      found[{each.topic, each.partition}].end = std::exchange(each.offset, RD_KAFKA_OFFSET_INVALID);
    }
    if (found.empty()) return found;
    const char* action = "read the group's offsets";
    check(rd_kafka_committed(&client, list.get(), in_ms(entity_timeout)), action);
    for (const rd_kafka_topic_partition_t& each : elements(*list)) {
      check(each.err, action);
      found.at({each.topic, each.partition}).committed = std::max<std::int64_t>(each.offset, 0);
    }
    return found;
  }

  void delete_before(const std::map<topic_partition, std::int64_t>& offsets) override {
    const list_ptr list = make_list({});
    for (const auto& [source, offset] : offsets) {
      rd_kafka_topic_partition_list_add(list.get(), source.topic.c_str(), source.partition)->offset = offset;
    }
    delete_before(*list);
  }

  core::last_change search(const topic_partition& changelog, const std::string& key, std::int64_t first) override {
    const std::lock_guard lock{reader_mutex_};
    if (!reader_) reader_.emplace(settings_, entity_timeout);
    return search_changelog(*reader_, changelog, key, first);
  }

 private:
  rd_kafka_t& surveyor() {
    const std::lock_guard lock{surveyor_mutex_};
    if (!surveyor_) surveyor_ = reports_.make_client(RD_KAFKA_CONSUMER, for_surveys(settings_), 0);
    drop_events(*surveyor_);
    return *surveyor_;
  }

  void delete_before(const rd_kafka_topic_partition_list_t& offsets) {
    const auto require = [](rd_kafka_resp_err_t error) {
      const char* action = "delete its handled records";
      if (error == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) fail(action, "this user may not; grant it DELETE");
      check(error, action);
    };
    rd_kafka_t& client = surveyor();
    const owned<rd_kafka_DeleteRecords_t, rd_kafka_DeleteRecords_destroy> request{rd_kafka_DeleteRecords_new(&offsets)};
    const queue_ptr replies{rd_kafka_queue_new(&client)};
    rd_kafka_DeleteRecords_t* only = request.get();
    rd_kafka_DeleteRecords(&client, &only, 1, nullptr, replies.get());
    const event_ptr reply{rd_kafka_queue_poll(replies.get(), in_ms(entity_timeout))};
    require(reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT);
    const auto* results = rd_kafka_DeleteRecords_result_offsets(rd_kafka_event_DeleteRecords_result(reply.get()));
    for (const rd_kafka_topic_partition_t& each : elements(*results)) require(each.err);
  }

  properties settings_;
  std::size_t largest_record_;
  reporter reports_;

  std::mutex topics_mutex_;
  topic_maker topics_;

  std::mutex surveyor_mutex_;
  client_ptr surveyor_;

  std::mutex reader_mutex_;
  std::optional<log_reader> reader_;
};

}  // namespace

std::shared_ptr<core::entity_topics> make_entity_client(properties consumer_settings,
                                                        const properties& producer_settings, std::size_t largest_record,
                                                        std::function<void(const core::log_line&)> log) {
  return std::make_shared<entity_client>(std::move(consumer_settings), producer_settings, largest_record,
                                         reporter{std::move(log)});
}

}  // namespace troupe::kafka

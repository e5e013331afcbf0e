// The blocking calls that make one Kafka transaction.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "actors/committer/messages.hpp"
#include "actors/group_member/messages.hpp"
#include "core/plan/plan.hpp"
#include "kafka/admin/topic_maker.hpp"

namespace troupe::kafka {

/// A member's id and generation at one moment.
using group_generation = std::shared_ptr<const rd_kafka_consumer_group_metadata_t>;

/// Repeats a call after a retriable error, aborts after an abortable one, and makes a new client after a fatal one:
/// brokers also fence a producer whose transaction merely timed out. One thread uses it.
class transactional_producer {
 public:
  /// Calls give up soon after `closing` is set.
  transactional_producer(properties settings, core::plan_ptr plan, reporter& reports, const std::atomic<bool>& closing);

  /// Does nothing if it is connected.
  void connect();
  /// Whether a topic's settings rule out some of the entry's outputs. If so, `answer` names them.
  [[nodiscard]] bool foresees_refusal(const core::commit_entry& entry, core::commit_answered& answer);
  /// Writes the entries' outputs and offsets in one transaction, and adds how that ended to `answer`.
  /// Returns librdkafka's code for a failure, if it gave one.
  rd_kafka_resp_err_t commit(std::span<const core::commit_entry> entries, const group_generation& group,
                             core::commit_answered& answer);
  /// Why no transaction can ever succeed, with the fix.
  [[nodiscard]] const std::optional<std::string>& hopeless() const { return hopeless_; }

 private:
  // One output on its way. Its delivery report points at it.
  struct sent_output {
    const core::pending_output* output;
    const core::commit_entry* entry;
    core::transaction_ended* end;
  };
  // A dead-letter or retry topic, as it was last checked.
  struct own_topic {
    std::int32_t partitions = 0;
    core::time_point check_at{};
  };
  struct failed {
    std::string why;
    rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
  };

  void initialise();
  void prepare_topics(const core::commit_entry& entry, core::transaction_ended& end);
  void compress_if_needed(const std::deque<sent_output>& sent);
  void heed_limits_of(const std::string& topic);
  void send(std::deque<sent_output>& all);
  [[nodiscard]] std::optional<core::packed_output> adjusted(const core::pending_output& made) const;
  void send_offsets(const std::shared_ptr<rd_kafka_topic_partition_list_t>& offsets, const group_generation& group);
  void await_deliveries();
  void serve_events(int timeout_ms);
  void take_reports(rd_kafka_event_t& event);
  void refuse(const sent_output& refused, rd_kafka_resp_err_t error, bool is_judged_singly);
  void recover();
  void disconnect();
  template <class Call>
  void insist(Call call);

  properties settings_;
  core::plan_ptr plan_;
  reporter& reports_;
  const std::atomic<bool>& closing_;
  topic_maker topics_;
  std::map<std::string, own_topic, std::less<>> own_topics_;
  std::map<std::string, core::time_point> next_looks_;  // When each topic's limits are read again.
  std::map<std::string, std::size_t, std::less<>>
      too_large_;                       // By topic, the smallest record that was too large even alone.
  std::shared_ptr<rd_kafka_t> client_;  // A call that never returns keeps it.
  queue_ptr events_;
  bool compresses_ = false;  // The client is one for records that were too large.
  std::size_t unreported_ = 0;
  std::optional<failed> undelivered_;
  std::size_t largest_refused_ = 0;  // Of the records in batches that were too large.
  std::optional<std::string> hopeless_;
};

}  // namespace troupe::kafka

// One partition's fetch, and its own queue in librdkafka.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <troupe/options.hpp>
#include <vector>

#include "actors/coordinator/messages.hpp"
#include "core/mailbox/chunk.hpp"
#include "kafka/client/reporter.hpp"
#include "kafka/consumer/pin_estimate.hpp"

namespace troupe::kafka {

/// Where a partition goes on if it has no offset, or one that is not in the log: `auto.offset.reset`.
enum class offset_reset : std::uint8_t { earliest, latest, error };

/// Fetches from just where it is told to, and notices when the log is not the one that was read before. Leaving it
/// undrained stops this partition's fetching and no other's. Only the poller's thread uses it.
class partition_queue {
 public:
  /// `client` is in no group and has `auto.offset.reset=error`. `wake` is called on a librdkafka thread when there is
  /// something to take.
  partition_queue(rd_kafka_t& client, const topic_partition& source, std::function<void()> wake, offset_reset policy);
  partition_queue(const partition_queue&) = delete;
  partition_queue& operator=(const partition_queue&) = delete;
  partition_queue(partition_queue&&) = delete;
  partition_queue& operator=(partition_queue&&) = delete;
  ~partition_queue();

  /// What `take` found.
  struct fetched {
    std::shared_ptr<const core::chunk> records{};
    bool moved = false;                           ///< `next` has changed.
    std::optional<core::truncation> truncated{};  ///< The queue has paused, and must be started anew.
    std::vector<core::offset_range> deleted{};    ///< Offsets that were gone before they were fetched.
    bool at_end = false;                          ///< The fetch reached the end of the log.
    std::vector<std::pair<rd_kafka_resp_err_t, std::string>> errors{};
    std::optional<std::string> unreadable{};  ///< Why the next batch cannot be read. The queue has paused before it.
    std::optional<std::string> has_no_position{};  ///< Why, under `offset_reset::error`. The queue has paused.
  };

  /// Fetches what follows `from`, or by the policy if there is none.
  void start(const std::optional<core::progress>& from);
  /// Copies out about one chunk, within `credit`. Never blocks on the brokers.
  [[nodiscard]] fetched take(const core::load& credit, const route_options& route, core::chunk_builder& builder);
  /// Stops fetching and frees the prefetch.
  void pause();
  void resume();
  /// Goes on with another client, and leaves nothing in the last.
  void move_to(rd_kafka_t& client);

  void ring();
  [[nodiscard]] bool may_have_records() const { return rung_; }
  [[nodiscard]] bool paused() const { return paused_; }
  /// -1 until the policy has given a position.
  [[nodiscard]] std::int64_t next() const { return next_; }
  /// The newest that it has met.
  [[nodiscard]] std::optional<std::int32_t> leader_epoch() const { return epoch_; }
  /// Where it started, once that is known.
  [[nodiscard]] std::optional<std::int64_t> first() const { return first_; }
  /// An estimate of the memory that librdkafka holds for it. All queues together have given `fetched_meanwhile` bytes
  /// since the last call.
  [[nodiscard]] std::int64_t prefetched_bytes(std::int64_t fetched_meanwhile);
  /// What the records that have come since the last call take in memory.
  [[nodiscard]] std::int64_t take_arrivals();

 private:
  [[nodiscard]] std::int64_t queued() const;
  [[nodiscard]] std::vector<message_ptr> pop(std::size_t most);
  // These return whether the messages that follow still count.
  [[nodiscard]] bool absorb(const rd_kafka_message_t& message, fetched& found, core::chunk_builder& builder);
  [[nodiscard]] bool note_epoch(std::int64_t offset, std::int32_t epoch, fetched& found);
  void on_lost_position(const rd_kafka_message_t& error, fetched& found);
  void fetch_by_policy(std::string why, fetched& found);
  void fetch_from(std::int64_t offset);
  void seek(std::int64_t offset);
  [[nodiscard]] list_ptr as_list() const { return make_list({source_.get(), 1}); }

  rd_kafka_t* client_;
  std::shared_ptr<const topic_partition> source_;
  std::function<void()> wake_;
  offset_reset policy_;
  topic_ptr topic_;
  queue_ptr queue_;  // Null while nothing is fetched.
  std::atomic<bool> rung_{true};
  bool paused_ = true;
  bool by_policy_ = false;  // The next message tells where the policy has led.
  std::int64_t next_ = -1;
  std::optional<std::int64_t> first_;
  std::optional<std::int32_t> epoch_;
  std::int64_t finished_end_ = 0;  // An earlier owner finished records before this, none of them newer than `epoch_`.
  core::pin_estimate prefetch_;
  std::int64_t counted_ = 0;  // How many of those in the queue `take_arrivals` knows of, less those that it has missed.
  std::int64_t record_cost_ = 0;  // Of late; 0 until one is seen.
};

}  // namespace troupe::kafka

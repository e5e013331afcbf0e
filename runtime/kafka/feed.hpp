// One assigned partition's own queue in librdkafka.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <troupe/options.hpp>
#include <vector>

#include "core/chunk.hpp"
#include "core/pin_estimate.hpp"
#include "kafka/reporter.hpp"

namespace troupe::kafka {

/// Detached from the consumer's queue, so that leaving it undrained stops this partition's fetching and no other's.
/// Make it before the partition is assigned, and destroy it afterwards. Only the poller's thread uses it.
class feed {
 public:
  /// `wake` is called on a librdkafka thread when there is something to take. With `from_start`, a partition that
  /// has no valid offset starts at its beginning, whatever `auto.offset.reset` says.
  feed(rd_kafka_t& client, const topic_partition& source, std::function<void()> wake, bool from_start);
  feed(const feed&) = delete;
  feed& operator=(const feed&) = delete;
  feed(feed&&) = delete;
  feed& operator=(feed&&) = delete;
  ~feed();

  /// What `take` found.
  struct haul {
    std::shared_ptr<const core::chunk> records{};
    bool moved = false;                         ///< `next` has changed.
    std::optional<std::int64_t> went_back{};    ///< The log is shorter than it was, and now goes on from here.
    std::vector<core::offset_range> deleted{};  ///< Offsets that were gone before they were fetched.
    bool at_end = false;                        ///< The fetch reached the end of the log.
    std::vector<std::pair<rd_kafka_resp_err_t, std::string>> errors{};
    std::optional<std::string> unreadable{};  ///< Why the next batch cannot be read. The feed has paused before it.
  };

  /// Copies out about one chunk, within `credit`. Never blocks.
  [[nodiscard]] haul take(const core::load& credit, const route_options& route, core::chunk_builder& builder);

  /// Makes `committed` the next offset, or else the first one that was ever taken.
  void start_at(std::optional<std::int64_t> committed);
  /// Makes this the next offset, though librdkafka starts at the committed one.
  void start_elsewhere(std::int64_t offset);
  /// Drops the prefetch and fetches from the next offset at once. librdkafka would take up to a second by itself.
  void refetch();
  /// Stops fetching and frees the prefetch.
  void pause();
  void resume();

  void ring();
  [[nodiscard]] bool may_have_records() const { return rung_; }
  [[nodiscard]] bool paused() const { return paused_; }
  [[nodiscard]] std::int64_t next() const { return next_; }
  /// Where it started, once it has taken something.
  [[nodiscard]] std::optional<std::int64_t> first() const { return first_; }
  /// An estimate of the memory that librdkafka holds for it. All feeds together have given `fetched_meanwhile` bytes
  /// since the last call.
  [[nodiscard]] std::int64_t prefetched_bytes(std::int64_t fetched_meanwhile);

 private:
  [[nodiscard]] std::vector<message_ptr> pop(std::size_t most);
  void absorb(const rd_kafka_message_t& message, haul& found, core::chunk_builder& builder);
  [[nodiscard]] std::int64_t log_start() const;
  void set_paused(bool paused);
  void discard();
  [[nodiscard]] list_ptr as_list() const { return make_list({source_.get(), 1}); }

  rd_kafka_t& client_;
  std::shared_ptr<const topic_partition> source_;
  std::function<void()> wake_;
  topic_ptr own_settings_;
  queue_ptr queue_;
  std::atomic<bool> rung_{true};
  bool paused_ = false;
  bool misplaced_ = false;  // librdkafka fetches from elsewhere. It ignores a seek until it has fetched something.
  std::int64_t next_ = -1;
  std::optional<std::int64_t> first_;
  core::pin_estimate prefetch_;
  std::int64_t record_cost_ = 0;  // Of late; 0 until one is seen.
};

}  // namespace troupe::kafka

// Reads parked lanes' parts of the log again.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>

#include "actors/group_member/messages.hpp"
#include "kafka/consumer/fetch_client.hpp"
#include "kafka/consumer/partition_queue.hpp"

namespace troupe::kafka {

/// Answers `refetch`. A client can fetch a partition from one place only, so this has its own, while there is a need.
/// A few partitions are fetched at a time, which bounds the prefetch, and they take turns. Only the poller's thread
/// uses it.
class refetcher : private detail::pinned {
 public:
  /// Makes a client, or returns null.
  using connector = std::function<std::unique_ptr<fetch_client>()>;

  /// `policy` is `auto.offset.reset`.
  refetcher(core::plan_ptr plan, reporter& reports, std::function<void()> wake, offset_reset policy, connector connect);

  void ask(const core::refetch& request);
  void stop(const topic_partition& source);
  /// The client's next error, or null.
  [[nodiscard]] event_ptr next_error() { return client_ ? client_->next_error() : nullptr; }
  void serve(core::time_point now);

 private:
  struct reading {
    topic_partition source;
    std::optional<core::refetch> request{};
    std::unique_ptr<partition_queue> records{};  // Null until it has its turn.
    core::time_point began{};                    // Its turn.
    core::time_point answered{};
    core::time_point next_try{};  // After a batch that could not be read.
  };

  void give_turns(core::time_point now);
  void answer(reading& own, core::time_point now);

  core::plan_ptr plan_;
  reporter& reports_;
  std::function<void()> wake_;
  offset_reset policy_;
  connector connect_;
  std::unique_ptr<fetch_client> client_;
  std::list<reading> readings_;  // Those that wait for a turn are in order.
  core::chunk_builder builder_;
  core::time_point last_used_{};
  core::time_point next_connect_{};
};

}  // namespace troupe::kafka

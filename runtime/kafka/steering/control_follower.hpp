// Follows the group's control topic for a member.
#pragma once

#include <atomic>
#include <functional>
#include <latch>
#include <mutex>
#include <optional>
#include <thread>

#include "core/steering/group_steering.hpp"
#include "kafka/steering/control_topic.hpp"
#include "workers/message_queue.hpp"

namespace troupe::kafka {

/// The driver of `group_steering`. It has a thread and a client of its own, and a producer while the topic exists.
class control_follower {
 public:
  /// Where its decisions go, beside the director. None may block.
  struct listeners {
    std::function<void(bool)> may_join;
    std::function<void(core::group_view)> view;
    std::function<void(const core::log_line&)> log;
  };

  /// The director must be running.
  control_follower(control_address address, const core::plan_ptr& plan, core::group_steering::own_status status,
                   listeners tell);
  control_follower(const control_follower&) = delete;
  control_follower& operator=(const control_follower&) = delete;
  control_follower(control_follower&&) = delete;
  control_follower& operator=(control_follower&&) = delete;
  /// Waits for the request that is out, if any.
  ~control_follower();

  /// Gives up this member's share of the limits. It does not block, and no listener is called once it returns.
  void stop();

 private:
  void run();
  // False if the topic is not there to be read.
  [[nodiscard]] bool find(control_topic& topic);
  void create_for_limits();
  void follow(control_topic& topic);
  [[nodiscard]] bool take(control_topic::event news);
  void post(control_topic& topic, const core::member_summary& summary);
  // Returns the summary that is to be posted, if any.
  std::optional<core::member_summary> act(control_topic* topic);
  void wait(std::chrono::milliseconds time, control_topic* topic);

  control_address address_;
  core::plan_ptr plan_;
  core::member_summary identity_;
  core::group_steering steering_;
  listeners tell_;
  int times_missing_ = 0;
  std::set<std::string> counted_topics_;
  core::time_point next_count_of_all_{};
  core::time_point next_count_{};
  core::time_point next_creation_{};
  core::time_point next_post_{};
  std::mutex telling_;
  std::atomic<bool> leaving_{false};
  workers::message_queue<bool> bell_;
  std::latch joining_{1};
  std::thread thread_;
};

/// What the other members and the commands call this process: its `group.instance.id`, or its host and its id there.
std::string member_name(const properties& consumer_settings);

}  // namespace troupe::kafka

// Keeps a route's timers from overtaking their sources, and looks after its mailbox.
#pragma once

#include <map>
#include <set>
#include <string>

#include "actors/timer_keeper/messages.hpp"
#include "actors/timer_keeper/source_progress.hpp"

namespace troupe::core {

/// Other members may have the sources, so it asks the brokers how far the group has come, though only while a timer is
/// due. Entities' timers wait for all their sources, and values that expire for their own partition. It is ready once
/// the mailbox exists, so nothing is written to one with the wrong partitions.
class timer_keeper final : public actor {
 public:
  timer_keeper(plan_ptr plan, const route_plan& route) : plan_{std::move(plan)}, route_{route} {}

  [[nodiscard]] time_point next_wake() const override;

 private:
  void on_start(turn& t) override;
  void on_message(const message& mail, turn& t) override;
  void advance(turn& t) override;

  void on(sources_awaited request, turn& t);
  void on(const mailbox_committed& news, turn& /*t*/) { unpurged_[news.source] = news.next; }
  void on(const mailbox_prepared& result, turn& t);
  void on(const sources_surveyed& survey, turn& t);

  void prepare(turn& t);
  void survey(turn& t);
  void purge(turn& t);
  void publish(std::string problem, turn& t) const;

  plan_ptr plan_;
  const route_plan& route_;
  source_progress progress_;
  std::set<std::string> topics_;
  std::map<partition_address, topic_partition> waiting_;
  std::map<topic_partition, std::int64_t> unpurged_;
  timestamp passed_{};
  std::int64_t fruitless_surveys_ = 0;  // In a row.
  int failed_preparations_ = 0;
  time_point next_preparation_ = never;
  time_point next_survey_{};  // Never while one is out.
  time_point next_purge_{};
};

}  // namespace troupe::core

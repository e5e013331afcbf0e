// Lets one partition at a time have the consumer to itself.
#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <set>

#include "actors/partition/messages.hpp"
#include "actors/quarantine/messages.hpp"

namespace troupe::core {

/// A death proves something about a record only if nothing else was running. So when a partition wants a turn, the
/// isolation arbiter hushes all of them, waits until they are quiet, and grants the turns in order. A partition that
/// is gone counts until its last call has ended. It also tells each partition what the others of its route
/// know that bears on a verdict.
class isolation_arbiter final : public actor {
 private:
  struct member {
    std::size_t route;
    doubts own;
  };

  void on_message(const message& mail, turn& t) override;
  void advance(turn& t) override;

  void on(partition_arrived arrival, turn& t);
  void on(partition_left news, turn& t);
  void on(calls_ended news, turn& t);
  void on(isolation_wanted request, turn& t);
  void on(isolation_ended /*unused*/, turn& t);
  void on(record_succeeded news, turn& t);

  [[nodiscard]] doubts doubts_of(std::size_t route) const;
  void tell_route(std::size_t route, route_doubts news, turn& t) const;

  std::map<partition_address, member> partitions_;
  std::set<partition_address> unquiet_;
  std::deque<partition_address> line_;
  partition_address holder_;
  bool held_ = false;
};

}  // namespace troupe::core

// Lets one partition at a time have the consumer to itself.
#pragma once

#include <deque>
#include <set>

#include "core/group_protocol.hpp"

namespace troupe::core {

/// A death proves something about a record only if nothing else was running. So when a partition wants a turn, the
/// warden hushes all of them, waits until they are quiet, and grants the turns in order. A partition that
/// is gone counts until its last call has ended.
class warden final : public role {
 private:
  void on_letter(const letter& mail, turn& t) override;
  void advance(turn& t) override;
  void forget(partition_address partition);

  std::set<partition_address> partitions_;
  std::set<partition_address> unquiet_;
  std::deque<partition_address> line_;
  partition_address holder_;
  bool hushed_ = false;
};

}  // namespace troupe::core

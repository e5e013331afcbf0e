// How a member commits to the fake cluster with transactions.
#pragma once

#include <string>
#include <vector>

#include "actors/committer/messages.hpp"
#include "actors/group_member/messages.hpp"
#include "testing/cluster/fake_cluster.hpp"

namespace troupe::testing {

/// One transaction of a `commit_order`, in steps between which anything may happen. Each step adds to the order's
/// answer.
class fake_transaction {
 public:
  /// One for each entry that may fail the others, after one for the rest.
  [[nodiscard]] static std::vector<fake_transaction> split(std::vector<core::commit_entry> entries);

  /// Sends the outputs and the offsets. False if the cluster refuses an output; nothing is sent then.
  [[nodiscard]] bool write(fake_cluster& cluster, const fake_cluster::producer& who,
                           core::commit_answered& answer) const;
  void note_commit(core::commit_answered& answer) const;
  void note_failure(const std::string& why, core::commit_answered& answer) const;

  std::vector<core::commit_entry> entries;
};

}  // namespace troupe::testing

// Checks what lasts: the records that readers see, the state and the inbox's rows, whichever owner has made them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "simulation/auditor.hpp"

namespace troupe::seeded {

/// It watches the cluster and the stores. An output, a row and a lane's state each name the call that made them, and a
/// call knows which state it read. So every effect that lasts can be traced to one attempt at one record.
class effects_auditor : private detail::pinned {
 public:
  effects_auditor(world& all, broker& logs, auditor& calls);

  /// A write or a transaction has ended, so the effects that belong to its records must be there too.
  void check_new_outputs();
  /// Every record that the group's offset covers must have had its effects.
  void check_commit(const partition_log& log);

 private:
  struct effects {
    int outputs = 0;
    int dead_letters = 0;
    int copies = 0;
    const call_history* counted_by = nullptr;  // In the state.
  };
  using lane = std::pair<const partition_log*, std::size_t>;

  void record_committed(std::int64_t offset, const output& record);
  void count_once(int& count, const input& record, std::string_view what);
  void state_stored(std::string_view key, const std::optional<std::string>& value);
  void count_in_state(const call_history& call);
  void row_committed(const call_history& call);
  void check_output(const call_history& origin);
  void check_finished(const route_shape& route, const input& record);
  /// Fails unless the call's record comes after the last of its lane in `order`.
  void check_order(std::map<lane, const input*>& order, const call_history& call, std::string_view what);
  [[nodiscard]] static lane lane_of(const call_history& call);

  world& world_;
  broker& broker_;
  auditor& calls_;
  std::map<const input*, effects> effects_;  // Outputs count for the original of a copy.
  std::set<const input*> checked_;
  std::vector<const call_history*> new_outputs_;
  std::map<lane, const call_history*> state_;
  std::map<std::string, const call_history*> rows_;  // By id.
  std::map<lane, const input*> last_output_;
  std::map<lane, const input*> last_counted_;
  std::map<lane, const input*> last_row_;
};

}  // namespace troupe::seeded

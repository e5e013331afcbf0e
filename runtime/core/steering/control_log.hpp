// What the records of a control topic add up to.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/base/time.hpp"
#include "core/steering/control_records.hpp"

namespace troupe::core {

/// A member posts a summary at least this often.
inline constexpr std::chrono::seconds summary_interval{1};
/// One that has posted none for this long gets no share of a limit.
inline constexpr std::chrono::seconds summary_lifetime{4};

/// A pause or a limit that is in force.
struct standing_order {
  group_order order;
  std::string route{};  ///< The path of the route that it names; empty if there is none.
};

/// A member's latest summary, and when the reader got it. No two clocks are ever compared.
struct heard_member {
  member_summary summary;
  time_point at;
};

/// Takes the records in their order, for a member or a command.
class control_log {
 public:
  /// What a record has turned out to be. Both are empty for a summary.
  struct applied {
    std::optional<group_order> order{};
    std::string problem{};  ///< Why it has changed nothing.
  };
  /// Gives the path of the route that an order names, or nothing.
  using route_finder = std::function<std::string(const group_order&)>;

  applied apply(const control_record& record, time_point now);
  /// Drops the members that were last heard before `time`.
  void forget_members(time_point time);

  /// A route has several names, and the latest order under any of them counts. Oldest first.
  [[nodiscard]] std::vector<standing_order> standing(const route_finder& find_route) const;
  /// The latest `leave`, unless a `join` has followed. It may have run out.
  [[nodiscard]] std::optional<group_order> leave() const;
  /// The offset after the last order, damaged or not.
  [[nodiscard]] std::int64_t next_order() const { return next_order_; }
  /// By the key of their summaries.
  [[nodiscard]] const std::map<std::string, heard_member>& members() const { return members_; }

 private:
  struct stored_order {
    group_order order;
    std::int64_t offset;
  };

  std::map<std::string, stored_order> orders_;
  std::map<std::string, heard_member> members_;
  std::int64_t next_order_ = 0;
};

}  // namespace troupe::core

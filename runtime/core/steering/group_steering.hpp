// A member's decisions about its group's control topic.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "core/plan/plan.hpp"
#include "core/steering/group_view.hpp"
#include "core/steering/limit_shares.hpp"

namespace troupe::core {

/// It is no actor. Whoever drives it reads the topic, calls `advance` often, and carries out what that returns.
///
/// The member may join its group only once it has read the orders, or knows that there are none to read, and its
/// dispatchers obey them. While the topic cannot be read, the last orders hold.
class group_steering {
 public:
  /// What the member knows of itself.
  struct own_status {
    std::function<std::map<std::string, route_usage>()> usage;  ///< By the route's path.
    std::function<snapshot()> look;                             ///< It is called about once a second at most.
  };
  /// What to do now.
  struct effects {
    std::map<std::size_t, group_controls> controls{};  ///< For the director, by route.
    std::optional<bool> may_join{};
    std::optional<member_summary> summary{};  ///< To be posted.
    std::optional<group_view> view{};
    std::vector<log_line> lines{};
  };

  /// `identity` has this member's id and name.
  group_steering(plan_ptr plan, member_summary identity, own_status status);

  /// There is no topic, and so there are no orders.
  void note_missing(bool can_be_created);
  /// The topic is there, or may be, but this member will not get to read it.
  void note_unavailable(std::string why);
  /// Every record follows, from the beginning. They replace the old ones at `finish_reading`.
  void begin_reading();
  void take(const control_record& record, time_point now);
  void finish_reading(time_point now, wall_time wall);
  /// The topic cannot be read or written for now. That ends when this member's own summary comes back.
  void note_problem(std::string text);
  /// Records could not be read, and were passed over.
  void note_damage(const std::string& text);
  /// The partition counts of `limited_topics`, or of all.
  void note_partitions(const std::map<std::string, std::int32_t>& counts);

  [[nodiscard]] effects advance(time_point now);

  [[nodiscard]] control_access access() const { return access_; }
  /// Whether the dispatchers have yet to say that they obey.
  [[nodiscard]] bool awaits_dispatchers() const { return unconfirmed_.has_value(); }
  /// Whether some route has a limit to divide.
  [[nodiscard]] bool has_limits() const;
  /// Whether one of them has a pattern, whose topics only a list of all can tell.
  [[nodiscard]] bool limits_a_pattern() const;
  /// The topics of those routes.
  [[nodiscard]] std::set<std::string> limited_topics() const;
  /// When this member's own summary last came back.
  [[nodiscard]] std::optional<time_point> echoed_at() const;

 private:
  struct route_state {
    rate_limit limit;
    group_controls wanted;
    group_controls sent;
    demand_meter meter{};
    std::map<std::string, std::int32_t> owned{};  // How many partitions of each source topic.
  };

  void set_access(control_access next, std::string problem);
  void follow(const group_order& order, time_point now);
  void apply_orders();
  void confirm_orders();
  void take_stock(time_point now);
  [[nodiscard]] bool knows_other_members(time_point now) const;
  [[nodiscard]] double share_by_demand(const route_plan& route) const;
  [[nodiscard]] double share_by_partitions(const route_plan& route) const;
  void send_controls(time_point now);
  [[nodiscard]] group_view view(time_point now) const;
  void warn(const std::string& text, std::string kind = "");

  plan_ptr plan_;
  member_summary identity_;
  own_status status_;
  std::string topic_;
  control_access access_ = control_access::unknown;
  std::string problem_;
  bool can_be_created_ = false;
  control_log log_;
  std::optional<control_log> next_log_;  // While it is read.
  std::vector<standing_order> standing_;
  std::vector<route_state> routes_;
  std::map<std::string, std::int32_t> partition_counts_;
  std::uint64_t revision_ = 0;
  std::optional<std::int64_t> unconfirmed_;  // The offset that `revision_` stands for.
  std::int64_t obeyed_ = 0;
  bool has_started_ = false;  // The first orders are obeyed.
  bool may_join_ = false;
  std::optional<time_point> out_until_;
  time_point following_since_ = never;
  time_point next_stock_{};
  std::uint64_t ignored_ = 0;
  effects pending_;
};

}  // namespace troupe::core

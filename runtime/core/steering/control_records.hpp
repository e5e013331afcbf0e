// The records of a group's control topic. docs/reference/formats.md describes them.
#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <troupe/options.hpp>
#include <troupe/record.hpp>
#include <vector>

namespace troupe::core {

/// Orders are read from their beginning. Summaries have a partition apart, so that nobody reads old ones.
inline constexpr std::int32_t orders_partition = 0;
inline constexpr std::int32_t summaries_partition = 1;
inline constexpr std::int32_t control_partitions = 2;

/// No `leave` lasts longer, so a group always comes back.
inline constexpr std::chrono::seconds longest_leave{60};

/// What an operator has told every member to do.
struct group_order {
  enum class kind : std::uint8_t {
    pause,
    resume,
    limit,
    leave,  ///< Drain, commit and stay out of the group, so that its offsets can be set.
    join,   ///< Ends that.
  };

  kind what;
  std::string route{};                      ///< Any name that a `route_control` takes, or its path.
  std::optional<std::int32_t> partition{};  ///< `route` is then a topic.
  rate_limit rate{};                        ///< 0 goes back to the route's `group_rate_limit`.
  std::chrono::milliseconds lasts{};        ///< Of a `leave`.
  std::string by{};                         ///< Who, in the writer's own words.
  timestamp at{};

  friend bool operator==(const group_order&, const group_order&) = default;
};

/// What a member asks of a route's group-wide limit.
struct demand {
  double per_second = 0;    ///< What it could use.
  std::int32_t weight = 1;  ///< Its partitions that have work, or 1. It decides between members that want more.

  friend bool operator==(const demand&, const demand&) = default;
};

/// One of a member's partitions.
struct partition_summary {
  topic_partition source;
  std::optional<std::int64_t> next{};
  std::optional<std::int64_t> lag{};
  bool blocked = false;

  friend bool operator==(const partition_summary&, const partition_summary&) = default;
};

/// One of a member's routes.
struct route_summary {
  std::string name;                ///< Its path.
  std::vector<std::string> names;  ///< The others that it answers to. The first tells it from the group's other routes.
  bool has_inbox = false;
  double limit = 0;  ///< The group's, as this member knows it.
  double share = 0;  ///< Its own part of that.
  demand wants{};
  std::uint64_t finished = 0;
  std::uint64_t in_flight = 0;
  std::vector<partition_summary> partitions{};

  friend bool operator==(const route_summary&, const route_summary&) = default;
};

/// What a member says of itself. It has no record's key or value, and no error text.
struct member_summary {
  std::string id;                      ///< New with each start.
  std::string name{};                  ///< For people.
  std::int64_t obeyed = 0;             ///< It obeys all orders before this offset.
  std::vector<std::string> trouble{};  ///< Fixed words, such as `blocked`.
  std::vector<route_summary> routes{};

  /// The sum over its partitions, if each is known.
  [[nodiscard]] std::optional<std::int64_t> lag() const;
  [[nodiscard]] std::vector<topic_partition> partitions() const;
  /// The route that `order` is for, or null.
  [[nodiscard]] const route_summary* route_for(const group_order& order) const;
  friend bool operator==(const member_summary&, const member_summary&) = default;
};

/// A record of the topic. Compaction keeps the last of each key.
struct control_record {
  std::int32_t partition;
  std::string key;
  std::optional<std::string> value;  ///< Null erases the key.
  std::int64_t offset = 0;           ///< Once it is read.
};

control_record to_record(const group_order& order);
control_record to_record(const member_summary& summary);
/// The key of that member's summaries.
std::string summary_key(const std::string& member_id);

/// Each throws `std::runtime_error` with what is wrong, which never quotes the record.
group_order read_order(const control_record& record);
member_summary read_summary(const control_record& record);

/// Such as `pause orders[3]`.
std::string describe(const group_order& order);

}  // namespace troupe::core

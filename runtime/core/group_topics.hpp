// The names of the topics that a group has to itself: retry topics and changelogs.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace troupe::core {

/// The tier with no wait, to which `troupe dlq replay` writes. A route's `retry_topics` count from 1.
inline constexpr int replay_tier = 0;
/// No route has more `retry_topics`.
inline constexpr int highest_tier = 16;

/// Where a retry topic stands in its group's chain.
struct retry_tier {
  std::string source;  ///< The topic whose records it holds.
  int number = replay_tier;
};

/// Such as `orders-retry-1-for-billing`. It may be too long for a topic's name.
std::string retry_topic(const retry_tier& tier, std::string_view group);

/// Nothing unless `topic` is one of this group's retry topics.
std::optional<retry_tier> tier_of(std::string_view topic, std::string_view group);

/// Such as `orders-changelog-for-billing`. It may be too long for a topic's name.
std::string changelog_topic(std::string_view source, std::string_view group);

/// Whether `topic` is named as a changelog of some group.
bool is_changelog_topic(const std::string& topic);

/// Whether `topic` is named as a retry topic of some group.
bool is_retry_topic(const std::string& topic);

}  // namespace troupe::core

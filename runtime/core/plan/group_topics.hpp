// The names of the topics that a group has to itself: retry topics, changelogs, mailboxes and its control topic.
#pragma once

#include <map>
#include <memory>
#include <mutex>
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

/// `name`, or if that is too long for a topic, its beginning and its checksum.
std::string fit_topic_name(const std::string& name);

/// Such as `orders-retry-1-for-billing`. If that is too long for a topic, checksums stand for the long parts.
std::string retry_topic(const retry_tier& tier, std::string_view group);

/// Such as `orders-changelog-for-billing`, and shortened likewise.
std::string changelog_topic(std::string_view source, std::string_view group);

/// Such as `order-mailbox-for-shop`, and shortened likewise.
std::string mailbox_name(std::string_view entity, std::string_view group);

/// Such as `troupe-control-for-billing`. If that is too long for a topic, a checksum stands for the group.
std::string control_topic_name(std::string_view group);

/// Names one group's topics, and knows them again. A name that was shortened is known once it has been made here. Any
/// thread may use it.
class group_topics {
 public:
  /// `alias` is the group's id, or `troupe.group.alias`.
  explicit group_topics(std::string alias) : alias_{std::move(alias)} {}

  [[nodiscard]] const std::string& alias() const { return alias_; }
  [[nodiscard]] std::string retry(const retry_tier& tier) const;
  [[nodiscard]] std::string changelog(const std::string& source) const;
  /// Nothing unless `topic` is one of its retry topics.
  [[nodiscard]] std::optional<retry_tier> tier_of(const std::string& topic) const;
  /// Nothing unless `topic` is one of its changelogs.
  [[nodiscard]] std::optional<std::string> source_of_changelog(const std::string& topic) const;

 private:
  struct shortened_names {
    std::mutex mutex;
    std::map<std::string, std::string> sources;
  };

  [[nodiscard]] std::string remember(std::string name, const std::string& source) const;
  [[nodiscard]] std::string source_in(const std::string& topic, std::size_t length) const;

  std::string alias_;
  std::shared_ptr<shortened_names> shortened_ = std::make_shared<shortened_names>();
};

/// Whether `topic` is named as a changelog of some group.
bool is_changelog_topic(const std::string& topic);
/// Whether it is any group's mailbox, or that one's dead-letter topic.
bool is_of_mailbox(const std::string& topic);

/// Whether it is any group's control topic.
bool is_control_topic(const std::string& topic);

/// Whether `topic` is named as a retry topic of some group.
bool is_retry_topic(const std::string& topic);

}  // namespace troupe::core

#include "core/plan/group_topics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <regex>

#include "core/attempt/outputs.hpp"
#include "core/base/checksum.hpp"

namespace troupe::core {
namespace {

constexpr std::string_view tier_prefix = "-retry-";
constexpr std::string_view changelog_infix = "-changelog-for-";
constexpr std::size_t kept_of_a_long_name = 200;

// A group's id may have any character. The checksum keeps apart two that differ only in those that a topic's may not.
std::string group_suffix(std::string_view group) {
  std::string suffix = fmt::format("-for-{}", group);
  if (std::ranges::all_of(suffix, fits_topic_name)) return suffix;
  std::ranges::replace_if(suffix, std::not_fn(fits_topic_name), '-');
  return fmt::format("{}-{:08x}", suffix, checksum(group));
}

std::string cut(std::string_view source, std::string_view suffix) {
  return fmt::format("{}-{:08x}{}", source.substr(0, kept_of_a_long_name), checksum(source), suffix);
}

std::string name_of(std::string_view source, std::string_view purpose, std::string_view group) {
  std::string whole = fmt::format("{}{}{}", source, purpose, group_suffix(group));
  return whole.size() <= longest_topic_name ? whole
                                            : cut(source, fmt::format("{}-for-{:08x}", purpose, checksum(group)));
}

}  // namespace

std::string fit_topic_name(const std::string& name) { return name.size() <= longest_topic_name ? name : cut(name, ""); }

std::string retry_topic(const retry_tier& tier, std::string_view group) {
  return name_of(tier.source, fmt::format("{}{}", tier_prefix, tier.number), group);
}

std::string changelog_topic(std::string_view source, std::string_view group) {
  return name_of(source, "-changelog", group);
}

std::string mailbox_name(std::string_view entity, std::string_view group) { return name_of(entity, "-mailbox", group); }

std::string control_topic_name(std::string_view group) {
  const std::string whole = "troupe-control" + group_suffix(group);
  return whole.size() <= longest_topic_name ? whole : fmt::format("troupe-control-for-{:08x}", checksum(group));
}

std::string group_topics::retry(const retry_tier& tier) const {
  return remember(retry_topic(tier, alias_), tier.source);
}

std::string group_topics::changelog(const std::string& source) const {
  return remember(changelog_topic(source, alias_), source);
}

// Both the source and the group may have these words in their names.
std::optional<retry_tier> group_topics::tier_of(const std::string& topic) const {
  for (auto at = topic.find(tier_prefix); at != std::string::npos; at = topic.find(tier_prefix, at + 1)) {
    retry_tier tier{source_in(topic, at), -1};
    std::from_chars(topic.data() + at + tier_prefix.size(), topic.data() + topic.size(), tier.number);
    if (tier.number >= 0 && retry_topic(tier, alias_) == topic) return tier;
  }
  return std::nullopt;
}

std::optional<std::string> group_topics::source_of_changelog(const std::string& topic) const {
  for (auto at = topic.find(changelog_infix); at != std::string::npos; at = topic.find(changelog_infix, at + 1)) {
    if (std::string source = source_in(topic, at); changelog_topic(source, alias_) == topic) return source;
  }
  return std::nullopt;
}

std::string group_topics::remember(std::string name, const std::string& source) const {
  if (name.ends_with(group_suffix(alias_))) return name;
  const std::lock_guard lock{shortened_->mutex};
  shortened_->sources.emplace(name, source);
  return name;
}

std::string group_topics::source_in(const std::string& topic, std::size_t length) const {
  const std::lock_guard lock{shortened_->mutex};
  const auto found = shortened_->sources.find(topic);
  return found != shortened_->sources.end() ? found->second : topic.substr(0, length);
}

bool is_changelog_topic(const std::string& topic) { return topic.find(changelog_infix) != std::string::npos; }

bool is_of_mailbox(const std::string& topic) { return topic.find("-mailbox-for-") != std::string::npos; }

bool is_control_topic(const std::string& topic) { return topic.starts_with("troupe-control-for-"); }

bool is_retry_topic(const std::string& topic) {
  static const std::regex form{".-retry-[0-9]+-for-."};
  return std::regex_search(topic, form);
}

}  // namespace troupe::core

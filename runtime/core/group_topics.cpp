#include "core/group_topics.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <regex>

#include "core/checksum.hpp"
#include "core/outputs.hpp"

namespace troupe::core {
namespace {

constexpr std::string_view tier_prefix = "-retry-";
constexpr std::string_view changelog_infix = "-changelog-for-";

// A group's id may have any character. The checksum keeps apart two that differ only in those that a topic's may not.
std::string group_suffix(std::string_view group) {
  std::string suffix = fmt::format("-for-{}", group);
  if (std::ranges::all_of(suffix, fits_topic_name)) return suffix;
  std::ranges::replace_if(suffix, std::not_fn(fits_topic_name), '-');
  return fmt::format("{}-{:08x}", suffix, checksum(group));
}

}  // namespace

std::string retry_topic(const retry_tier& tier, std::string_view group) {
  return fmt::format("{}{}{}{}", tier.source, tier_prefix, tier.number, group_suffix(group));
}

std::optional<retry_tier> tier_of(std::string_view topic, std::string_view group) {
  const std::string suffix = group_suffix(group);
  if (!topic.ends_with(suffix)) return std::nullopt;
  const std::string_view rest = topic.substr(0, topic.size() - suffix.size());
  const std::size_t source_size = rest.rfind(tier_prefix);
  if (source_size == std::string_view::npos) return std::nullopt;
  retry_tier tier{std::string{rest.substr(0, source_size)}};
  const std::string number{rest.substr(source_size + tier_prefix.size())};
  if (!absl::SimpleAtoi(number, &tier.number) || tier.number < 0 || retry_topic(tier, group) != topic) {
    return std::nullopt;
  }
  return tier;
}

std::string changelog_topic(std::string_view source, std::string_view group) {
  return fmt::format("{}-changelog{}", source, group_suffix(group));
}

bool is_changelog_topic(const std::string& topic) { return topic.find(changelog_infix) != std::string::npos; }

bool is_retry_topic(const std::string& topic) {
  static const std::regex form{".-retry-[0-9]+-for-."};
  return std::regex_search(topic, form);
}

}  // namespace troupe::core

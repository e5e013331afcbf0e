#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <string>
#include <vector>

#include "config/steps.hpp"
#include "config/text.hpp"

namespace troupe::config {
namespace {

constexpr const char* strategy_key = "partition.assignment.strategy";
constexpr const char* cooperative = "cooperative-sticky";

struct assignor {
  std::string_view name;
  std::string_view java_class;
};

constexpr std::array assignors{
    assignor{"range", "org.apache.kafka.clients.consumer.rangeassignor"},
    assignor{"roundrobin", "org.apache.kafka.clients.consumer.roundrobinassignor"},
    assignor{cooperative, "org.apache.kafka.clients.consumer.cooperativestickyassignor"},
};

/// librdkafka's name for an assignor, or an empty one. A Java class may come without its package.
std::string assignor_named(const std::string& written) {
  const auto name = absl::AsciiStrToLower(written);
  for (const auto& each : assignors) {
    if (name == each.name || name == each.java_class || each.java_class.ends_with("consumer." + name)) {
      return std::string{each.name};
    }
  }
  return "";
}

void translate_assignors(draft& all, const entry& given) {
  std::vector<std::string> names = absl::StrSplit(bare_word(given.value), absl::ByAnyChar(", \t"), absl::SkipEmpty{});
  std::ranges::transform(names, names.begin(), assignor_named);
  const auto cooperatives = std::ranges::count(names, cooperative);
  if (names.empty() || std::ranges::count(names, "") > 0) {
    all.refuse(given, "librdkafka has no such assignor; use cooperative-sticky, range or roundrobin");
  } else if (cooperatives < std::ssize(names)) {
    std::erase(names, cooperative);
    all.rewrite(given.key, absl::StrJoin(names, ","));
    if (cooperatives == 0) return;
    all.note(fmt::format("{}: using {}, since a mixed list rebalances eagerly; list only {} to change that",
                         given.shown, all.text(given.key), cooperative));
  } else {
    all.rewrite(given.key, cooperative);
  }
}

void choose_classic(draft& all) {
  if (const auto given = all.find(strategy_key)) {
    translate_assignors(all, *given);
  } else {
    all.put_default(strategy_key, cooperative);
  }
}

void refuse_classic_settings(draft& all, const entry& protocol) {
  for (const char* key : {strategy_key, "session.timeout.ms", "heartbeat.interval.ms", "group.protocol.type"}) {
    const auto given = all.find(key);
    if (!given) continue;
    all.refuse(*given, fmt::format("the broker decides this under the consumer protocol ({}); remove it, or set "
                                   "group.protocol=classic",
                                   protocol.shown));
  }
}

}  // namespace

void choose_rebalancing(draft& all) {
  if (const auto protocol = all.find("group.protocol")) {
    const auto name = absl::AsciiStrToLower(bare_word(protocol->value));
    if (name == "classic") {
      all.drop(protocol->key);  // It is the default.
    } else if (name != "consumer") {
      all.refuse(*protocol, "use classic or consumer");
    } else {
      all.rewrite(protocol->key, name);
      refuse_classic_settings(all, *protocol);
      return;
    }
  }
  choose_classic(all);
}

}  // namespace troupe::config

#include "command/dlq/routing.hpp"

#include <fmt/core.h>

#include <utility>

#include "command/dlq/text.hpp"
#include "core/formats/retry_copy.hpp"
#include "core/plan/group_topics.hpp"

namespace troupe::dlq {
namespace {

obstacle lacks_group(dialect writer) {
  if (writer == dialect::connect) {
    return {"Kafka Connect names no group; use --to-source, or give --group GROUP if a Troupe consumer is to run them"};
  }
  return {"the headers name no group; give --group GROUP"};
}

}  // namespace

std::variant<destination, obstacle> route(const letter& dead, const routing& rules,
                                          const std::map<std::string, int>& topics) {
  if (dead.writer == dialect::newer_troupe) return obstacle{"the format is a later Troupe's; use its troupe command"};
  if (dead.replays >= rules.most_replays) {
    return obstacle{fmt::format("the record has had the {} that --max-replays allows; mend the cause, then raise it",
                                command::counted(rules.most_replays, "replay"))};
  }
  if (dead.is_counted && !rules.count_again) {
    return obstacle{
        "the route's state may have counted the record, as its error says; give --count-again if it may count "
        "twice"};
  }
  const std::optional<std::string> source = dead.source.topic ? dead.source.topic : rules.source;
  if (!source) return obstacle{"the headers name no original topic; give --source TOPIC and --to-source"};
  if (!topics.contains(*source)) {
    return obstacle{fmt::format("the original topic {} is missing; create it, or let this user see it", *source)};
  }
  const std::optional<std::string> group = dead.group ? dead.group : rules.group;
  if (rules.to_source) return destination{*source, *source, group};

  // A handler may tell payments apart by these, so they cannot be made up.
  if (!dead.source.topic || !dead.source.partition || !dead.source.offset) {
    return obstacle{"the headers lack the original partition or offset; use --to-source"};
  }
  // Its state and its handler are those of that partition.
  if (*dead.source.partition >= topics.at(*source)) {
    return obstacle{fmt::format("{} has no partition {} any more; use --to-source", *source, *dead.source.partition)};
  }
  if (!group) return lacks_group(dead.writer);
  const std::string alias = rules.alias.value_or(dead.alias.value_or(*group));
  return destination{core::retry_topic({*source, core::replay_tier}, alias), *source, group};
}

output make_replay(letter dead, const destination& target, int partitions) {
  const origin& source = dead.source;
  output copy{target.topic, std::move(dead.key), std::move(dead.value), std::move(dead.headers)};
  if (source.partition && *source.partition < partitions) copy.partition = source.partition;
  copy.headers.push_back({std::string{replays_header}, std::to_string(dead.replays + 1)});
  if (target.topic == target.source) return copy;

  const core::retry_info info{.source = {target.source, *source.partition},
                              .offset = *source.offset,
                              .time = source.time.value_or(dead.time),
                              .stamped_by = source.stamped_by};
  const auto cut = [](const std::string& text) { return std::string{shortened(text, core::longest_error_text)}; };
  core::add_retry_headers(copy, info, *target.group, {cut(dead.why.type), cut(dead.why.text)});
  return copy;
}

}  // namespace troupe::dlq

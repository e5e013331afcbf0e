#include "command/rewind/proposal.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "command/common/table.hpp"
#include "command/common/text.hpp"
#include "core/formats/dead_letter.hpp"
#include "core/messages/ports.hpp"

namespace troupe::rewinding {
namespace {

using command::usage_error;
using positions = std::map<topic_partition, position>;

// A mailbox's replays count as part of it, and its dead letters do not.
bool is_mailbox(const std::string& topic) {
  return core::is_of_mailbox(topic) && !topic.ends_with(core::dead_letter_suffix);
}

std::set<std::string> choose_topics(const selection& wanted, const std::set<std::string>& read,
                                    const steer::group_link& link) {
  std::set<std::string> chosen{wanted.topics.begin(), wanted.topics.end()};
  for (const std::string& topic : chosen) {
    const std::optional<core::retry_tier> tier = link.names().tier_of(topic);
    if (!read.contains(tier ? tier->source : topic) || !link.topics().contains(topic)) {
      throw usage_error{fmt::format("the group does not read {}; its topics are {}", topic, fmt::join(read, ", "))};
    }
    if (is_mailbox(topic)) {
      throw usage_error{
          fmt::format("{} is a mailbox, whose records are deleted once they are handled; name its sources", topic)};
    }
  }
  for (const std::string& topic : wanted.topics.empty() ? read : std::set<std::string>{}) {
    if (!link.names().tier_of(topic) && !is_mailbox(topic)) chosen.insert(topic);
  }
  if (chosen.empty())
    throw std::runtime_error{"the group has no commit and no assignment, so there is nothing to rewind"};
  return chosen;
}

// The ends stop at an open transaction, so that going to the end skips none of its records.
positions locate(const std::set<std::string>& topics, steer::group_link& link) {
  const auto commits = link.commits();
  positions all;
  std::vector<topic_partition> partitions;
  for (const auto& [source, end] : link.cluster().log_ends(topics)) {
    if (!end.offset)
      throw std::runtime_error{fmt::format("the end of {} is unknown, since {}", core::to_string(source), end.problem)};
    const auto commit = commits.find(source);
    all[source] = {.commit = commit != commits.end() ? std::optional{commit->second} : std::nullopt,
                   .end = *end.offset};
    partitions.push_back(source);
  }
  for (const auto& [source, start] : link.cluster().log_starts(partitions)) {
    all[source].start = std::min(start, all[source].end);
  }
  return all;
}

void narrow(positions& all, const selection& wanted) {
  if (wanted.partition) std::erase_if(all, [&](const auto& each) { return each.first.partition != *wanted.partition; });
  if (all.empty()) throw usage_error{"there is no such partition; 'troupe lag' lists the group's"};
  if (wanted.to.what == destination::kind::offset && all.size() > 1) {
    throw usage_error{"an offset is a place in one partition; name that with --topic and --partition"};
  }
}

void note_retry_topics(const std::set<std::string>& chosen, steer::group_link& link, proposal& into) {
  std::set<std::string> topics;
  for (const std::string& source : chosen) {
    for (int tier = core::replay_tier; tier <= core::highest_tier; ++tier) {
      const std::string name = link.names().retry({source, tier});
      if (link.topics().contains(name) && !chosen.contains(name)) topics.insert(name);
    }
  }
  if (topics.empty()) return;
  std::map<std::string, std::int64_t> waiting;
  for (const auto& [source, each] : locate(topics, link)) {
    waiting[source.topic] += each.end - std::clamp(each.commit ? each.commit->offset : 0, each.start, each.end);
  }
  for (const auto& [topic, count] : waiting) {
    if (count == 0) continue;
    into.notes.push_back(fmt::format(
        "{0} is not moved, so the records that wait there (up to {1}) still run, and one that is also read again runs "
        "twice. To drop them: --topic {0} --to latest",
        topic, count));
  }
}

void note_repeats(const steer::roll_call& roll, proposal& into) {
  std::set<std::string> topics;
  for (const auto& [source, move] : into.moves) {
    if (move.again > 0) topics.insert(source.topic);
  }
  for (const std::string& topic : topics) {
    const core::route_summary* route = roll.route_for({core::group_order::kind::pause, topic});
    const char* const skipping = "it skips the records whose ids it still holds; clear those first to run them again";
    const char* const repeating = "its handler's effects and outputs happen again";
    into.notes.push_back(route == nullptr
                             ? fmt::format("{}: {}. But if its route has an inbox, {}", topic, repeating, skipping)
                         : route->has_inbox ? fmt::format("{}: its route has an inbox, so {}", topic, skipping)
                                            : fmt::format("{}: {}", topic, repeating));
  }
}

}  // namespace

proposal propose(const selection& wanted, steer::group_link& link, kafka::offset_editor& editor,
                 const steer::roll_call& roll) {
  const std::set<std::string> read = link.topics_read();
  const std::set<std::string> chosen = choose_topics(wanted, read, link);
  positions all = locate(chosen, link);
  narrow(all, wanted);
  if (wanted.to.what == destination::kind::time) {
    std::vector<topic_partition> partitions;
    for (const auto& [source, each] : all) partitions.push_back(source);
    for (const auto& [source, offset] : editor.offsets_at(partitions, wanted.to.time)) {
      all[source].at_time = std::clamp(offset, all[source].start, all[source].end);
    }
  }

  proposal made;
  const bool has_entities = std::ranges::any_of(read, is_mailbox);
  for (auto& [source, each] : all) {
    const std::optional<core::retry_tier> tier = link.names().tier_of(source.topic);
    const std::string changelog = link.names().changelog(tier ? tier->source : source.topic);
    if (link.topics().contains(changelog)) each.changelog = changelog;
    each.group_has_entities = has_entities;
    made.moves[source] = plan_move(each, wanted.to);
  }
  if (!made.refusals().empty()) return made;
  note_repeats(roll, made);
  note_retry_topics(chosen, link, made);
  if (has_entities) made.notes.emplace_back("mailboxes are not moved, so the messages and timers there still run");
  return made;
}

std::map<topic_partition, kafka::committed_offset> proposal::commits() const {
  std::map<topic_partition, kafka::committed_offset> all;
  for (const auto& [source, move] : moves) {
    if (move.commit) all[source] = *move.commit;
  }
  return all;
}

std::vector<std::string> proposal::refusals() const {
  std::map<std::string, std::vector<topic_partition>> by_reason;
  for (const auto& [source, move] : moves) {
    if (!move.refusal.empty()) by_reason[move.refusal].push_back(source);
  }
  std::vector<std::string> all;
  for (const auto& [reason, partitions] : by_reason) all.push_back(core::to_string(partitions) + ": " + reason);
  return all;
}

std::string proposal::as_text() const {
  using command::number_cell;
  command::table rows{
      {{"TOPIC"}, {"PARTITION", true}, {"FROM", true}, {"TO", true}, {"AGAIN", true}, {"SKIPPED", true}, {"NOTES"}}};
  for (const auto& [source, move] : moves) {
    rows.add({command::escaped(source.topic), std::to_string(source.partition), number_cell(move.from),
              number_cell(move.commit ? std::optional{move.commit->offset} : move.from), std::to_string(move.again),
              std::to_string(move.skipped), move.refusal.empty() ? move.note : "refused"});
  }
  std::string text = rows.text() + '\n';
  for (const std::string& each : notes) text += command::escaped(each) + ".\n";
  return text;
}

}  // namespace troupe::rewinding

#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <stop_token>

#include "command/commands.hpp"
#include "command/common/text.hpp"
#include "command/dlq/filter.hpp"
#include "command/rewind/absence.hpp"
#include "command/rewind/proposal.hpp"
#include "command/steer/report.hpp"
#include "config/times.hpp"
#include "core/messages/ports.hpp"
#include "workers/signal_watch.hpp"

namespace troupe::command {
namespace {

struct rewind_request {
  steer::group_request group{};
  rewinding::selection wanted{};
  bool has_destination = false;
  bool execute = false;
  std::chrono::seconds wait{60};
};

bool read_destination(const std::string& text, rewinding::destination& into) {
  using kind = rewinding::destination::kind;
  const timestamp now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  if (text == "earliest" || text == "latest") {
    into.what = text == "earliest" ? kind::earliest : kind::latest;
    return true;
  }
  if (absl::SimpleAtoi(text, &into.offset)) {
    into.what = kind::offset;
    return into.offset >= 0;
  }
  const std::optional<timestamp> time = config::parse_time(text, now);
  into.what = kind::time;
  into.time = time.value_or(now);
  return time.has_value();
}

void add_rewind_flags(parser& flags, rewind_request& asked) {
  rewinding::selection& wanted = asked.wanted;
  asked.group.add_flags(flags);
  flags.add("--to", "WHERE", "2026-03-01T14:30:00Z, 2026-03-01 (UTC), an age like 90m, an offset, earliest or latest",
            "one time with its zone, date, age like 90m or 7d, offset, earliest or latest",
            [&](const std::string& text) {
              return !std::exchange(asked.has_destination, true) && read_destination(text, wanted.to);
            });
  flags.add("--topic", "TOPIC", "Only this topic; may be repeated", "a topic",
            [&](const std::string& text) { return !wanted.topics.emplace_back(text).empty(); });
  flags.add("--partition", "N", "Only this partition of it", "one whole number from 0", [&](const std::string& text) {
    return !wanted.partition && absl::SimpleAtoi(text, &wanted.partition.emplace()) && *wanted.partition >= 0;
  });
  flags.needs("--partition", "--topic");
  flags.add_switch("--execute", "Do it; without this, nothing is changed", asked.execute);
  flags.add_switch("--skip",
                   "Also pass over records that are parked, or that a partition has yet to reach at that time",
                   wanted.to.skips);
  flags.add_switch("--force", "Move partitions whatever their state has counted", wanted.to.forced);
  flags.add_count("--wait", "SECONDS", "How long running members may take to drain and leave (60)", 3'600, asked.wait);
  asked.group.add_author(flags);
}

int show_proposal(const rewinding::proposal& plan, const std::string& last_line, console& out) {
  const std::vector<std::string> refusals = plan.refusals();
  fmt::print("{}{}\n", plan.as_text(), refusals.empty() ? last_line : "Refused, so nothing is changed.");
  flush_output();
  for (const std::string& each : refusals) out.note(each);
  return refusals.empty() ? 0 : 1;
}

int set_offsets(const rewinding::proposal& plan, const std::string& group, kafka::offset_editor& editor, console& out) {
  const auto commits = plan.commits();
  if (!plan.refusals().empty() || commits.empty()) return show_proposal(plan, "There is nothing to change.", out);
  std::map<std::string, std::vector<topic_partition>> failed;
  const auto refused = editor.set(group, commits);
  for (const auto& [source, reason] : refused) failed[reason].push_back(source);
  const std::string moved = counted(std::ssize(commits) - std::ssize(refused), "partition");
  std::ignore = show_proposal(plan, fmt::format("Moved {} of the group {}.", moved, escaped(group)), out);
  for (const auto& [reason, partitions] : failed)
    out.note(fmt::format("NOT moved: {}: {}", core::to_string(partitions), reason));
  return failed.empty() ? 0 : 1;
}

int rewind_running(const rewind_request& asked, steer::group_link& link, kafka::offset_editor& editor, console& out) {
  link.provide();
  const steer::roll_call roll = link.await_members();
  if (!roll.is_complete()) {
    fmt::print("{}", steer::as_text(link.group(), link.log(), roll));
    flush_output();
    throw std::runtime_error{fmt::format(
        "not every member would leave, so nothing is changed; {}. Stop it, and try again", steer::reasons_for_silence)};
  }
  std::stop_source interrupt;
  const workers::signal_watch signals{[&] { interrupt.request_stop(); }};
  out.note(
      fmt::format("waiting for {} to drain and leave", counted(static_cast<std::int64_t>(roll.members), "member")));
  rewinding::absence members{link, out};
  members.begin(asked.wait, interrupt.get_token());
  const rewinding::proposal plan = rewinding::propose(asked.wanted, link, editor, roll);  // From their last commits.
  if (interrupt.stop_requested()) throw std::runtime_error{"interrupted; no offset was changed"};
  members.renew();
  return set_offsets(plan, link.group(), editor, out);
}

int rewind_as_asked(const rewind_request& asked, const config::resolved& settings, console& out) {
  steer::group_link link{asked.group, settings, out};
  kafka::offset_editor editor{settings.consumer, asked.group.timeout};
  const kafka::group_presence presence = link.describe().presence;
  if (presence == kafka::group_presence::unknown) link.refuse_unknown("check its name and the brokers");
  const bool is_running = presence == kafka::group_presence::running;
  const bool asks_members = is_running && !asked.execute && link.topics().contains(link.control_topic()) && link.open();
  const steer::roll_call roll = asks_members ? link.await_members() : steer::roll_call{};
  const rewinding::proposal plan = rewinding::propose(asked.wanted, link, editor, roll);
  if (!asked.execute) {
    const char* how =
        is_running ? " The group is running: its members will drain, leave it for a moment, and join again." : "";
    return show_proposal(plan, fmt::format("Nothing is changed yet; add --execute.{}", how), out);
  }
  const bool needs_members_out = is_running && plan.refusals().empty();
  return needs_members_out ? rewind_running(asked, link, editor, out) : set_offsets(plan, link.group(), editor, out);
}

}  // namespace

int rewind_group(int argc, const char* const* argv) {
  return run_command("troupe rewind", [&](console& out) {
    rewind_request asked;
    parser flags{"troupe rewind",
                 "Move a stopped or running group back, to run records again, or forward, to skip them",
                 "Settings come from -F, the environment and -X, as for 'troupe check'.\n"
                 "AGAIN counts the finished offsets that will run again, and SKIPPED those that never will."};
    add_rewind_flags(flags, asked);
    if (!flags.parse({argv, static_cast<std::size_t>(argc)})) return 0;
    if (!asked.has_destination) throw usage_error{"say where to, as in: troupe rewind billing --to 2h"};
    const std::optional<config::resolved> settings = asked.group.read_settings(flags, out);
    return settings ? rewind_as_asked(asked, *settings, out) : 2;
  });
}

}  // namespace troupe::command

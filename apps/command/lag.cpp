#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <stop_token>
#include <string>

#include "command/commands.hpp"
#include "command/common/console.hpp"
#include "command/common/parser.hpp"
#include "command/common/pause.hpp"
#include "command/lag/report.hpp"
#include "workers/signal_watch.hpp"

namespace troupe::command {
namespace {

constexpr const char* clear_screen = "\x1b[H\x1b[2J";

struct request {
  std::string group{};
  std::optional<std::string> alias{};
  bool json = false;
  bool watch = false;
  std::chrono::seconds interval{2};
  std::chrono::seconds timeout{10};
};

void add_flags(parser& flags, request& asked) {
  flags.add_subject("GROUP", "group", "The consumer group's id", asked.group);
  flags.add_settings();
  flags.add("--alias", "NAME", "The group's troupe.group.alias, if it has one", "a name",
            [&](const std::string& text) { return !asked.alias.emplace(text).empty(); });
  flags.add_switch("--json", "Print JSON, one line for each look", asked.json);
  flags.add_switch("--watch", "Look again and again, until Ctrl-C", asked.watch);
  flags.add_count("--interval", "SECONDS", "How long --watch waits between looks (2)", 86'400, asked.interval);
  flags.needs("--interval", "--watch");
  flags.add_count("--timeout", "SECONDS", "How long to wait for each answer of the cluster (10)", 900, asked.timeout);
}

int look_once(const request& asked, lag::surveyor& source, console& out) {
  const lag::survey found = source.take(asked.group, asked.alias);
  fmt::print("{}", asked.json ? lag::as_json(found) : lag::as_text(found));
  flush_output();
  if (found.is_complete()) return 0;
  out.note("the end of some partitions is unknown, and so is the total");
  return 1;
}

int watch(const request& asked, lag::surveyor& source, console& out) {
  const bool redraws = isatty(STDOUT_FILENO) == 1;
  const auto look = [&] {
    const lag::survey found = source.take(asked.group, asked.alias);
    if (asked.json) {
      fmt::print("{}", lag::as_json(found));
    } else {
      fmt::print("{}{}{}", redraws ? clear_screen : "", lag::as_text(found), redraws ? "" : "\n");
    }
    flush_output();
  };

  std::stop_source interrupt;
  const workers::signal_watch signals{[&] { interrupt.request_stop(); }};
  look();  // A failure of the first is most likely a mistake, and of a later one an outage.
  while (pause_until(std::chrono::steady_clock::now() + asked.interval, interrupt.get_token())) {
    try {
      look();
    } catch (const kafka::cluster_error& error) {
      out.note(error.what());
    }
  }
  return 0;
}

}  // namespace

int group_lag(int argc, const char* const* argv) {
  return run_command("troupe lag", [&](console& out) {
    request asked;
    parser flags{"troupe lag", "Show how far a consumer group is behind, without joining or changing it",
                 "Settings come from -F, the environment and -X, as for 'troupe check'.\n"
                 "AHEAD counts the offsets beyond the commit that a Troupe consumer has finished."};
    add_flags(flags, asked);
    if (!flags.parse({argv, static_cast<std::size_t>(argc)})) return 0;
    if (asked.group.empty()) throw usage_error{"the group's id is empty; give one, as in: troupe lag billing"};

    const config::resolved settings = flags.read_settings();
    out.hide(settings.secrets);
    out.note_problems(settings.problems);
    if (!settings.problems.empty()) return 2;
    lag::surveyor source{settings.consumer, asked.timeout};
    return asked.watch ? watch(asked, source, out) : look_once(asked, source, out);
  });
}

}  // namespace troupe::command

#include "command/status/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <map>
#include <set>
#include <utility>

#include "command/common/table.hpp"
#include "command/common/text.hpp"

namespace troupe::status {
namespace {

using namespace std::chrono_literals;
using command::counted;
using command::table;

constexpr std::size_t deepest_indent = 20;

std::string cell(field number) { return command::number_cell(number.count()); }

std::string name_of(field partition) {
  return fmt::format("{}[{}]", partition["topic"].text(), cell(partition["partition"]));
}

std::string duration_text(std::optional<std::int64_t> milliseconds) {
  if (!milliseconds) return "-";
  const std::chrono::milliseconds time{*milliseconds};
  if (time < 1s) return fmt::format("{}ms", time.count());
  if (time < 1min) return fmt::format("{}s", time / 1s);
  if (time < 1h) return fmt::format("{}m{:02}s", time / 1min, time % 1min / 1s);
  return fmt::format("{}h{:02}m", time / 1h, time % 1h / 1min);
}

std::string health(field document) {
  const auto probe = [&](const char* name) {
    const field answer = document[name];
    return fmt::format("{:7}{}: {}\n", name, answer["ok"].is_true() ? "yes" : "NO", answer["reason"].text());
  };
  const auto count = [&](const char* name, std::string_view noun) {
    return counted(document[name].count().value_or(0), noun);
  };
  return fmt::format("group  {}\n{}{}so far {}, {}, {}, {}\n", document["group"].text(), probe("live"), probe("ready"),
                     count("rebalances", "rebalance"), count("lost_sessions", "lost session"),
                     count("commit_failures", "commit failure"), count("abandoned_threads", "abandoned thread"));
}

// Both times are the consumer's, so this machine's clock does not matter.
std::string last_error(field supervisor, field now) {
  std::string error = supervisor["last_error"].text();
  const auto then = supervisor["last_error_at_ms"].count();
  if (error.empty() || !then || !now.count()) return error;
  return fmt::format("{} ago: {}", duration_text(std::max<std::int64_t>(*now.count() - *then, 0)), error);
}

// Each supervisor is opened once and nothing recurses, so cycles and long chains do no harm.
std::string tree(field document) {
  std::map<std::string, field> unopened;
  std::set<std::string> children;
  std::vector<std::string> tops;
  for (const field each : document["supervisors"].elements()) {
    unopened.emplace(tops.emplace_back(each["name"].text()), each);
    for (const field child : each["children"].elements()) children.insert(child.text());
  }
  std::ranges::stable_partition(tops, [&](const std::string& name) { return !children.contains(name); });

  table rows{{{"SUPERVISION TREE"}, {"RESTARTS", true}, {"LAST ERROR"}}};
  for (const std::string& top : tops) {
    if (!unopened.contains(top)) continue;
    for (std::vector<std::pair<std::string, std::size_t>> pending{{top, 0}}; !pending.empty();) {
      const auto [name, depth] = std::move(pending.back());
      pending.pop_back();
      const std::string label = std::string(2 * std::min(depth, deepest_indent), ' ') + name;
      const auto opened = unopened.extract(name);
      if (!opened) {
        rows.add({label});
        continue;
      }
      const field supervisor = opened.mapped();
      rows.add({label, cell(supervisor["restarts"]), last_error(supervisor, document["time_ms"])});
      const std::vector<field> below = supervisor["children"].elements();
      for (auto child = below.rbegin(); child != below.rend(); ++child) pending.emplace_back(child->text(), depth + 1);
    }
  }
  return rows.text();
}

std::string routes(field document) {
  table rows{{{"ROUTE"},
              {"BREAKER"},
              {"FINISHED", true},
              {"IN FLIGHT", true},
              {"RETRIES", true},
              {"DEAD LETTERS", true},
              {"NOTES"}}};
  for (const field each : document["routes"].elements()) {
    std::vector<std::string> notes;
    if (each["paused"].is_true()) notes.emplace_back("paused");
    if (each["halted"].is_true()) notes.emplace_back("halted at its dead-letter cap");
    if (const auto suspects = each["suspects"].count().value_or(0); suspects > 0) {
      notes.push_back(counted(suspects, "failing record") + " with no success since");
    }
    if (each["dead_lettering"].is_true()) {
      notes.push_back(fmt::format("{} of the last {} dead-lettered", cell(each["recent_dead_letters"]),
                                  cell(each["recently_finished"])));
    }
    for (const field source : each["paused_partitions"].elements()) notes.push_back(name_of(source) + " paused");
    if (const double rate = each["rate_limit"]["per_second"].number(); rate > 0) {
      notes.push_back(fmt::format("limited to {} a second", command::rate_text(rate)));
    }
    rows.add({each["name"].text(), each["breaker"].text(), cell(each["finished"]), cell(each["in_flight"]),
              cell(each["retries"]), cell(each["dead_letters"]), fmt::to_string(fmt::join(notes, "; "))});
  }
  return rows.text();
}

std::string group_orders(field document) {
  table rows{{{"IN FORCE IN THE GROUP"}, {"BY"}, {"AGE", true}}};
  for (const field each : document["steering"]["orders"].elements()) {
    const std::string subject =
        each["name"].text() + (each["partition"].exists() ? '[' + cell(each["partition"]) + ']' : "");
    const auto age = document["time_ms"].count().value_or(0) - each["at_ms"].count().value_or(0);
    rows.add({each["order"].text() == "pause"
                  ? "pause " + subject
                  : fmt::format("limit {} to {} a second", subject, each["per_second"].number()),
              each["by"].text(), duration_text(std::max<std::int64_t>(age, 0))});
  }
  return rows.text();
}

std::string entities(field document) {
  table rows{{{"ENTITY"},
              {"COUNT", true},
              {"MAILBOX LAG", true},
              {"TIMERS", true},
              {"DUE", true},
              {"LATE BY", true},
              {"HELD BACK BY"}}};
  for (const field each : document["entities"].elements()) {
    rows.add({each["name"].text(), cell(each["entities"]), cell(each["mailbox_lag"]), cell(each["timers"]),
              cell(each["timers_due"]),
              each["timers_due"].count() > 0 ? duration_text(each["timers_late_ms"].count()) : "-",
              each["problem"].text() + each["timers_held_by"].text()});
  }
  return document["entities"].elements().empty() ? "" : rows.text();
}

std::string tables(field document) {
  table rows{{{"TABLE"}, {"ROWS", true}, {"BYTES", true}, {"AGE", true}, {"PROBLEM"}}};
  for (const field each : document["tables"].elements()) {
    rows.add({each["topic"].text(), cell(each["rows"]), cell(each["bytes"]), duration_text(each["age_ms"].count()),
              each["problem"].text()});
  }
  return document["tables"].elements().empty() ? "" : rows.text();
}

std::string partitions(field document) {
  table rows{{{"TOPIC"},
              {"PARTITION", true},
              {"STATE"},
              {"NEXT", true},
              {"END", true},
              {"LAG", true},
              {"AGE", true},
              {"MAILBOX", true},
              {"WAITS ON"}}};
  for (const field each : document["partitions"].elements()) {
    const std::string cause = each["waits_on"].text();
    rows.add({each["topic"].text(), cell(each["partition"]),
              each["state"].text() + (each["quarantined"].is_true() ? ", quarantined" : ""), cell(each["next_offset"]),
              cell(each["end_offset"]), cell(each["lag"]),
              each["oldest"].exists() ? duration_text(each["lag_ms"].count()) : "-", cell(each["mailbox_records"]),
              cause == "none" ? "-" : cause});
  }
  return rows.text();
}

std::string key_of(field record) { return record["key"].exists() ? '"' + record["key"].text() + '"' : "null"; }

std::string parked_lanes(field document) {
  table rows{{{"PARKED LANE"},
              {"KEY"},
              {"RECORDS", true},
              {"AGE", true},
              {"WAITS ON"},
              {"NEXT TRY", true},
              {"RETENTION", true},
              {"ERROR"}}};
  std::string text;
  bool has_rows = false;
  for (const field partition : document["partitions"].elements()) {
    for (const field lane : partition["parked"].elements()) {
      const field head = lane["head"];
      const auto due = lane["due_at_ms"].count();
      const std::int64_t now = document["time_ms"].count().value_or(0);
      rows.add(
          {fmt::format("{}@{}", name_of(partition), cell(head["offset"])), key_of(head), cell(lane["records"]),
           duration_text(lane["age_ms"].count()), head["waits_on"].text(),
           due ? "in " + duration_text(std::max<std::int64_t>(*due - now, 0)) : "-",
           lane["retention_used"].exists() ? fmt::format("{:.0f}% used", 100 * lane["retention_used"].number()) : "-",
           head["problem"].text()});
      has_rows = true;
    }
    if (const std::int64_t more = partition["unparkable_lanes"].count().value_or(0); more > 0) {
      text += fmt::format("{} cannot park {} more, which hold the others back\n", name_of(partition),
                          counted(more, "waiting lane"));
    }
  }
  return has_rows ? rows.text() + text : text;
}

std::string why_and_error(field why, const std::string& error) {
  return fmt::format("  why    {}\n{}", why.text(), error.empty() ? "" : "  error  " + error + '\n');
}

std::string stuck_record(field partition, field record) {
  const bool is_oldest = record["offset"].count() == partition["oldest"]["offset"].count();
  const std::string own = record["problem"].text();
  const bool is_listed = partition["stuck"].exists();
  return fmt::format("stuck: {}@{} for {}, after {}\n  key    {}{}\n{}", name_of(partition), cell(record["offset"]),
                     duration_text(record[is_listed ? "stuck_ms" : "blocked_ms"].count()),
                     counted(record["failures"].count().value_or(0), "failure"), key_of(record),
                     record["key_is_cut"].is_true() ? " (cut)" : "",
                     why_and_error((is_listed ? record : partition)["why"],
                                   own.empty() && is_oldest ? partition["problem"].text() : own));
}

// The first release's document has no list, and means the oldest record of a partition that is blocked or has an error.
std::vector<field> stuck_in(field partition) {
  if (partition["stuck"].exists()) return partition["stuck"].elements();
  const std::string state = partition["state"].text();
  const bool is_stuck = state == "blocked" || (state == "paused" && !partition["problem"].text().empty());
  return is_stuck && partition["oldest"].exists() ? std::vector{partition["oldest"]} : std::vector<field>{};
}

// Causes come first. The partitions that only wait are named once for each reason.
std::vector<std::string> record_errors(const std::vector<field>& partitions) {
  std::vector<std::string> sections;
  std::map<std::string, std::vector<std::string>> waiting;
  for (const field each : partitions) {
    const std::vector<field> stuck = stuck_in(each);
    for (const field record : stuck) sections.push_back(stuck_record(each, record));
    if (!stuck.empty() || each["state"].text() != "blocked") continue;
    waiting[why_and_error(each["why"], each["problem"].text())].push_back(name_of(each));
  }
  for (const auto& [why, names] : waiting)
    sections.push_back(fmt::format("blocked: {}\n{}", fmt::join(names, ", "), why));
  return sections;
}

}  // namespace

std::string as_text(field document) {
  std::vector<std::string> sections{health(document),   tree(document),   routes(document),     group_orders(document),
                                    entities(document), tables(document), partitions(document), parked_lanes(document)};
  const std::vector<field> assigned = document["partitions"].elements();
  const auto blocked = std::ranges::count(assigned, "blocked", [](field each) { return each["state"].text(); });
  if (document["brokers_silent"].is_true()) sections.emplace_back("Kafka is not answering\n");
  for (std::string& each : record_errors(assigned)) sections.push_back(std::move(each));
  sections.push_back(fmt::format("{}, {} blocked; {}, {}\n", counted(std::ssize(assigned), "partition"), blocked,
                                 document["live"]["ok"].is_true() ? "live" : "NOT live",
                                 document["ready"]["ok"].is_true() ? "ready" : "NOT ready"));
  std::erase(sections, "");
  return fmt::to_string(fmt::join(sections, "\n"));
}

}  // namespace troupe::status

// troupe pause, resume, limit and group.
#include <absl/strings/numbers.h>
#include <fmt/format.h>

#include <algorithm>

#include "command/commands.hpp"
#include "command/steer/group_link.hpp"
#include "command/steer/report.hpp"
#include "core/plan/option_checks.hpp"

namespace troupe::command {
namespace {

using order_kind = core::group_order::kind;

constexpr const char* steering_footer =
    "ROUTE is any of its topics, its pattern, its entities' name, or its path on the status page.\n"
    "Settings come from -F, the environment and -X, as for 'troupe check'.\n"
    "The order lasts through restarts. It exits with 1 unless every member obeys within the timeout.";

std::int32_t read_partition(const std::string& text) {
  std::int32_t number = 0;
  if (absl::SimpleAtoi(text, &number) && number >= 0) return number;
  throw usage_error{fmt::format("PARTITION takes a whole number from 0, not \"{}\"", text)};
}

// 0 is refused, since some would take it to stop the route and others to set it free.
double read_rate(const std::string& text) {
  double rate = 0;
  if (text == "off") return 0;
  if (absl::SimpleAtod(text, &rate) && rate > 0 && core::mistakes_in(rate_limit{rate}).empty()) return rate;
  throw usage_error{
      fmt::format("PER_SECOND takes a number from one a day to 1000000000, or off, not \"{}\"; to stop the route, use "
                  "'troupe pause'",
                  text)};
}

void check_partition(const core::group_order& order, const steer::group_link& link) {
  const auto topic = link.topics().find(order.route);
  if (topic == link.topics().end()) {
    throw usage_error{
        fmt::format("there is no topic {} that this user may see; with a PARTITION, name its topic", order.route)};
  }
  if (order.partition.value_or(0) >= topic->second) {
    throw usage_error{fmt::format("{} has the partitions 0 to {}", order.route, topic->second - 1)};
  }
}

// An order that a typing error has sent nowhere must not pass for one that holds.
void check_target(const core::group_order& order, steer::group_link& link) {
  const auto lifts = [&](const core::standing_order& each) {
    return each.order.route == order.route && each.order.partition == order.partition;
  };
  const auto by_name = [](const core::group_order& /*any*/) { return std::string{}; };
  if (link.topics().contains(link.control_topic()) && link.open() &&
      std::ranges::any_of(link.log().standing(by_name), lifts))
    return;

  const kafka::group_presence presence = link.describe().presence;
  if (presence == kafka::group_presence::unknown) link.refuse_unknown("add --force to steer one that has yet to start");
  if (order.partition) check_partition(order, link);
  const std::set<std::string> read = link.topics_read();
  if (read.contains(order.route) || read.contains(core::mailbox_name(order.route, link.names().alias()))) return;
  if (presence == kafka::group_presence::running) {
    link.provide();
    if (link.await_members().route_for(order) != nullptr) return;
  }
  throw usage_error{fmt::format("the group has no route {}; name one of its topics ({}), or add --force", order.route,
                                fmt::join(read, ", "))};
}

int report_group(steer::group_link& link, const steer::roll_call& roll, console& out) {
  fmt::print("{}", steer::as_text(link.group(), link.log(), roll));
  flush_output();
  if (roll.is_complete()) return 0;
  out.note(fmt::format("the orders are stored, but not every member has obeyed; {}", steer::reasons_for_silence));
  return 1;
}

int give_order(const char* program, order_kind what, const char* summary, std::span<const char* const> arguments) {
  return run_command(program, [&](console& out) {
    steer::group_request asked;
    core::group_order order{what};
    std::string rate;
    std::optional<std::string> partition;
    bool force = false;
    parser flags{program, summary, steering_footer};
    asked.add_flags(flags);
    flags.add_subject("ROUTE", "route", "The route; with a PARTITION, the topic", order.route);
    if (what == order_kind::limit) {
      flags.add_subject("PER_SECOND", "rate", "Records a second for all members together, or off", rate);
      flags.add_count("--burst", "N", "How many may start at once after a quiet time (a tenth of a second's worth)",
                      1'000'000'000, order.rate.burst);
    } else {
      flags.add_optional_subject("PARTITION", "Only this partition", partition);
    }
    asked.add_author(flags);
    flags.add_switch("--force", "Store the order even if the group or the route is not known", force);
    if (!flags.parse(arguments)) return 0;
    if (order.route.empty()) throw usage_error{"the route is empty; name one of its topics"};
    if (partition) order.partition = read_partition(*partition);
    if (what == order_kind::limit) order.rate.per_second = read_rate(rate);

    const std::optional<config::resolved> settings = asked.read_settings(flags, out);
    if (!settings) return 2;
    steer::group_link link{asked, *settings, out};
    if (!force) check_target(order, link);
    link.provide();
    link.give(order);
    return report_group(link, link.await_members(), out);
  });
}

}  // namespace

int pause_route(int argc, const char* const* argv) {
  return give_order("troupe pause", order_kind::pause, "Make every member of a group start no more calls of a route",
                    {argv, static_cast<std::size_t>(argc)});
}

int resume_route(int argc, const char* const* argv) {
  return give_order("troupe resume", order_kind::resume, "End a group's pause of a route, and its members' halts",
                    {argv, static_cast<std::size_t>(argc)});
}

int limit_route(int argc, const char* const* argv) {
  return give_order("troupe limit", order_kind::limit, "Limit a route's rate across all members of a group",
                    {argv, static_cast<std::size_t>(argc)});
}

int show_group(int argc, const char* const* argv) {
  return run_command("troupe group", [&](console& out) {
    steer::group_request asked;
    bool create = false;
    parser flags{"troupe group", "Show a group's pauses and limits, who set them, and how each member stands",
                 "Settings come from -F, the environment and -X, as for 'troupe check'.\n"
                 "It exits with 1 unless every member answers and obeys within the timeout."};
    asked.add_flags(flags);
    flags.add_switch("--create", "Create the group's control topic if it is missing", create);
    if (!flags.parse({argv, static_cast<std::size_t>(argc)})) return 0;

    const std::optional<config::resolved> settings = asked.read_settings(flags, out);
    if (!settings) return 2;
    steer::group_link link{asked, *settings, out};
    if (!link.open()) {
      if (link.describe().presence == kafka::group_presence::unknown)
        link.refuse_unknown("check its name and the brokers");
      if (!create) {
        fmt::print("No order is in force.\n");
        out.note(fmt::format("there is no topic {}; add --create, and the members report there", link.control_topic()));
        return 0;
      }
      link.provide();
    }
    return report_group(link, link.await_members(), out);
  });
}

}  // namespace troupe::command

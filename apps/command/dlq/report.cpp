#include "command/dlq/report.hpp"

#include <fmt/format.h>

#include <nlohmann/json.hpp>

#include "command/common/nullable.hpp"
#include "command/dlq/text.hpp"

namespace troupe::dlq {
namespace {

constexpr std::size_t most_reasons = 100;
constexpr std::size_t most_examples = 10;

std::vector<std::string> examples_of(const held_letters& held) {
  std::vector<std::string> places;
  for (const position& each : held.examples) places.push_back(to_string(each));
  return places;
}

}  // namespace

void report::hold(position place, const std::string& reason) {
  const bool has_room = held.size() < most_reasons || held.contains(reason);
  held_letters& alike = held[has_room ? reason : "other reasons; narrow the filter to see them"];
  if (++alike.count <= std::int64_t{most_examples}) alike.examples.push_back(place);
}

std::int64_t report::total(std::int64_t shipment::*count) const {
  std::int64_t sum = 0;
  for (const auto& [target, each] : shipments) sum += each.*count;
  return sum;
}

void print_text(const report& outcome, bool dry_run) {
  if (outcome.shipments.empty()) fmt::print("nothing to replay\n");
  for (const auto& [target, each] : outcome.shipments) {
    const std::string where = target.topic + (target.group ? " for the group " + escaped(*target.group) : "");
    if (dry_run) {
      fmt::print("would replay {} to {}\n", letters(each.planned), where);
    } else {
      const std::string part = each.written < each.planned ? fmt::format("{} of ", each.written) : "";
      fmt::print("replayed {}{} to {}\n", part, letters(each.planned), where);
    }
  }
  if (outcome.replayed_before > 0) {
    fmt::print("left out {} replayed before; --again repeats those whose record has no later letter\n",
               letters(outcome.replayed_before));
  }
  for (const auto& [reason, held] : outcome.held) {
    fmt::print("held back {} ({}{}): {}\n", letters(held.count), fmt::join(examples_of(held), ","),
               held.count > std::ssize(held.examples) ? ",..." : "", reason);
  }
}

void print_json(const report& outcome, bool dry_run, bool finished) {
  using json = nlohmann::ordered_json;
  json destinations = json::array();
  for (const auto& [target, each] : outcome.shipments) {
    destinations.push_back({{"topic", target.topic},
                            {"group", command::nullable(target.group)},
                            {"planned", each.planned},
                            {"replayed", each.written},
                            {"other_groups", each.other_groups}});
  }
  json held_back = json::array();
  for (const auto& [reason, held] : outcome.held) {
    held_back.push_back({{"count", held.count}, {"reason", reason}, {"examples", examples_of(held)}});
  }
  fmt::print("{}\n", json_line({{"dry_run", dry_run},
                                {"finished", finished},
                                {"planned", outcome.total(&shipment::planned)},
                                {"replayed", outcome.total(&shipment::written)},
                                {"replayed_before", outcome.replayed_before},
                                {"destinations", std::move(destinations)},
                                {"held_back", std::move(held_back)}}));
}

}  // namespace troupe::dlq

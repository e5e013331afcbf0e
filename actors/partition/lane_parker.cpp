#include "actors/partition/lane_parker.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <utility>

namespace troupe::core {
namespace {

// Fetching records again is not worth a shorter wait, unless it keeps repeating.
constexpr std::chrono::seconds long_wait{1};
constexpr int repeated_waits = 4;
// Fewer cost the others nothing, unless the budget is small or the metadata full.
constexpr std::int64_t many_followers = 1'000;
constexpr std::int64_t many_for_full_metadata = 32;
// A lane with few records is parked too, once it would show as lag, or cost a new owner much reading. Half of the
// places are kept for lanes that are in the way.
constexpr std::chrono::minutes very_long_wait{10};
constexpr std::int64_t far_behind = 10'000;
constexpr std::size_t most_light_lanes = most_parked_lanes / 2;
// Fewer records take less of the metadata than their lane would.
constexpr std::int64_t worth_a_place = 8;
constexpr std::chrono::minutes between_unparkable_errors{10};
// A review walks the waiting lanes. So that each change pays for no more steps than this, some are let pass.
constexpr std::uint64_t steps_for_a_change = 16;

}  // namespace

std::optional<lane_source> lane_source_of(const route_options& route) {
  if (route.ordering != ordering::key) return std::nullopt;
  return route.lane_key ? lane_source::lane_key : lane_source::key;
}

load window_of_a_lane(const load& share, std::size_t parked) {
  return larger(share / (4 * static_cast<std::int64_t>(std::max<std::size_t>(parked, 1))), {1, 1});
}

// A retry topic's records wait before they enter the mailbox.
lane_parker::lane_parker(partition_context& own, const credit& budget)
    : own_{own}, credit_{budget}, source_{own.tier ? std::nullopt : lane_source_of(own.route.options())} {}

void lane_parker::advance(turn& t) {
  const mailbox& records = own_.records;
  if (!source_) return;
  if (records.waiting().empty()) {
    unparkable_ = 0;
    return;
  }
  const std::uint64_t changes = records.changes() - reviewed_at_;
  const bool stands_still = own_.running == 0 && !records.may_have_work();
  const bool has_news = changes > 0 || limit_ != credit_.limit();
  if (has_news && (stands_still || changes * steps_for_a_change >= review_cost_)) review(t);
}

std::vector<lane_parker::candidate> lane_parker::candidates(time_point now) const {
  const mailbox& records = own_.records;
  const load window = window_of_a_lane(credit_.share(), records.parked().all().size() + 1);
  std::vector<candidate> found;
  for (const auto& [due, which] : records.waiting()) {
    const mailbox::history& past = records.history_of(which);
    const bool waits_long = due - now >= long_wait || past.failures + past.waits >= repeated_waits;
    if (!records.leads_its_lane(which) || !(waits_long || records.is_limited(which))) continue;
    const load keep = records.is_limited(which) ? window : load{};
    const bool lags = due - now >= very_long_wait || records.dispatch_position() - own_.offset_of(which) >= far_behind;
    if (const load weight = records.weigh_lane(which, keep); weight.records > 0)
      found.push_back({which, keep, weight, lags});
  }
  return found;
}

bool lane_parker::is_in_the_way(const load& weight, std::int64_t factor) const {
  const load scaled = weight * factor;
  return !scaled.below(limit_ / 4) ||
         scaled.records >= (own_.records.room().available() ? many_followers : many_for_full_metadata);
}

void lane_parker::review(turn& t) {
  const mailbox& records = own_.records;
  std::vector<candidate> waiting = candidates(t.now);
  load weight;
  for (const candidate& each : waiting) weight += each.weight;
  reviewed_at_ = records.changes();
  limit_ = credit_.limit();
  review_cost_ = records.waiting().size() + static_cast<std::uint64_t>(weight.records);
  const bool needs_room = is_in_the_way(weight, 1);
  const bool are_few = waiting.size() <= most_light_lanes;

  std::ranges::stable_sort(waiting, std::greater{}, [](const candidate& each) { return each.weight.records; });
  for (const candidate& each : waiting) {
    const bool is_heavy =
        each.weight.records >= worth_a_place || (each.weight.bytes > 0 && !(each.weight * 256).below(limit_));
    const bool is_in_way = needs_room && is_heavy && is_in_the_way(weight, 2);
    if (!is_in_way && !(each.lags && are_few)) continue;
    if (!park(each, is_in_way ? most_parked_lanes : most_light_lanes, t)) continue;
    weight -= each.weight;
  }
  const auto is_unparked = [&](const candidate& each) {
    return records.parked().find(records.records()[each.head].lane) == nullptr;
  };
  const auto left = static_cast<std::size_t>(std::ranges::count_if(waiting, is_unparked));
  const bool is_short_of_places =
      left + records.parked().all().size() > most_parked_lanes || !records.room().fits_a_lane();
  const bool fill_up = records.room().available() ? !weight.below(limit_ / 2) : weight.records >= many_followers / 4;
  note_unparkable(fill_up && is_short_of_places ? left : 0, t);
}

bool lane_parker::park(const candidate& chosen, std::size_t places, turn& t) {
  mailbox& records = own_.records;
  const bool is_new = records.parked().find(records.records()[chosen.head].lane) == nullptr;
  if (is_new && (records.parked().all().size() >= places || !records.room().fits_a_lane())) return false;
  records.park(chosen.head, chosen.keep, source_.value());
  if (!is_new) return true;
  const std::string text =
      fmt::format("{}: its lane is parked, so the records behind it wait in the log while the other lanes go on",
                  own_.name_of(chosen.head));
  t.send(ports::monitor, log_line{log_level::info, text, "parked lanes", lines_of_one_kind});
  return true;
}

void lane_parker::note_unparkable(std::size_t lanes, turn& t) {
  unparkable_ = lanes;
  if (lanes == 0 || t.now < next_error_) return;
  next_error_ = t.now + between_unparkable_errors;
  const std::string text = fmt::format(
      "{}: more lanes wait than the {} that a partition can park, so the others stop once the rest have filled its "
      "memory or its commit metadata; mend the cause of their waits, raise lane_rate_limit if that is it, or add "
      "partitions",
      to_string(*own_.source), most_parked_lanes);
  t.send(ports::monitor, log_line{log_level::error, text, "unparkable lanes", lines_of_one_kind});
}

}  // namespace troupe::core

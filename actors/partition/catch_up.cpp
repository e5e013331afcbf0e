#include "actors/partition/catch_up.hpp"

#include <absl/container/flat_hash_map.h>
#include <fmt/core.h>

#include <algorithm>
#include <utility>
#include <vector>

#include "actors/group_member/messages.hpp"
#include "actors/partition/lane_parker.hpp"

namespace troupe::core {
namespace {

// A lane whose next record fails too should not have been read far. Its window grows by each record that it finishes.
constexpr std::int64_t first_window = 64;
// Going elsewhere in the log costs a fetch.
constexpr int reads_in_a_turn = 64;

}  // namespace

catch_up::catch_up(partition_context& own, const credit& budget, bool may_repeat)
    : own_{own}, credit_{budget}, may_repeat_{may_repeat} {
  const parked_lanes& inherited = own_.records.parked();
  if (inherited.empty()) return;
  has_changed_ = lane_source_of(own_.route.options()) != inherited.source();
  if (has_changed_ || inherited.source() == lane_source::key) return;
  check_ = lane_check{inherited};
  for (const parked_lane& each : inherited.all()) {
    if (each.from_is_record) heads_to_see_.insert(each.from);
  }
}

std::int64_t catch_up::on(const records_refetched& found, turn& t) {
  is_asking_ = false;
  read_to_ = found.read.end;
  compare_heads(found);
  if (has_changed()) return 0;
  check_.see(found);
  readmit(found);
  const std::int64_t deleted = std::max<std::int64_t>(found.deleted_before - found.read.begin, 0);
  if (deleted == 0) return 0;
  const std::string text = fmt::format(
      "{}: retention has deleted the {} offsets from here on, and with them any records that parked lanes had there; "
      "give "
      "the topic more retention than its lanes may wait",
      to_string(*own_.source, found.read.begin), deleted);
  t.send(ports::monitor, log_line{log_level::error, text});
  return deleted;
}

void catch_up::compare_heads(const records_refetched& found) {
  const std::span<const record_data> all = found.all();
  for (const parked_lane& lane : own_.records.parked().all()) {
    const auto head = std::ranges::lower_bound(all, lane.from, {}, &record_data::offset);
    if (lane.from_is_record && head != all.end() && head->offset == lane.from && head->lane != lane.id)
      has_changed_ = true;
  }
  heads_to_see_.erase(heads_to_see_.lower_bound(found.read.begin), heads_to_see_.lower_bound(found.read.end));
}

void catch_up::readmit(const records_refetched& found) {
  struct wanted {
    offset_range within;
    load room;
  };
  parked_lanes& parked = own_.records.parked();
  absl::flat_hash_map<std::uint64_t, wanted> served;
  for (const parked_lanes::entry& lane : parked.all()) {
    const offset_range within{lane.read_to, std::min(end_of(lane), found.read.end)};
    if (within.begin < found.read.begin || within.begin >= within.end || own_.records.is_stopped(lane.id)) continue;
    served[lane.id] = {within, window_of(lane) - lane.held};
  }

  chunk_builder kept;
  for (const record_data& each : found.all()) {
    const auto lane = served.find(each.lane);
    if (lane == served.end()) continue;
    auto& [within, room] = lane->second;
    if (each.offset < within.begin || each.offset >= within.end) continue;
    if (load{}.below(room)) {
      room -= cost_of(each);
      kept.add_copy(each);
    } else {
      within.end = each.offset;
    }
  }
  if (!kept.empty()) own_.records.readmit(kept.finish(own_.source, nullptr));
  for (const auto& [id, lane] : served) parked.read_up_to(id, lane.within.end);
}

// Of one that is known to wait, only the first record is wanted.
load catch_up::window_of(const parked_lanes::entry& lane) const {
  if (lane.held.records == 0 && own_.records.has_failed(lane.from)) return {1, 1};
  const load window = window_of_a_lane(credit_.share(), own_.records.parked().all().size());
  return {std::min(window.records, first_window + lane.finished), window.bytes};
}

// It goes through the lanes' places in the log in a circle.
std::optional<std::int64_t> catch_up::next_read() {
  if (!heads_to_see_.empty()) return *heads_to_see_.begin();
  std::vector<std::int64_t> places;
  for (const parked_lanes::entry& lane : own_.records.parked().all()) {
    if (!lane.is_behind() || own_.records.is_stopped(lane.id)) continue;
    const load wanted = lane.read_to == read_to_ ? window_of(lane) : window_of(lane) / 2;
    if (!lane.held.below(wanted)) continue;
    const std::optional<std::int64_t> place = lane.read_to < end_of(lane) ? lane.read_to : check_.position();
    if (place) places.push_back(*place);
  }
  if (places.empty()) return std::nullopt;
  std::ranges::sort(places);
  if (std::ranges::binary_search(places, read_to_) && ++reads_in_turn_ < reads_in_a_turn) return read_to_;
  reads_in_turn_ = 0;
  const auto ahead = std::ranges::upper_bound(places, read_to_);
  return ahead != places.end() ? *ahead : places.front();
}

void catch_up::advance(bool leaving, turn& t) {
  own_.records.reserve_room();
  if (own_.records.parked().empty()) return;
  if ((has_changed() || check_.has_failures()) && !std::exchange(has_told_, true)) {
    t.send(ports::monitor, log_line{may_repeat_ ? log_level::warning : log_level::error, problem()});
  }
  // The poller drops a request that comes before it has heard of this actor, which it has once it tells the limit.
  if (leaving || is_asking_ || has_changed() || credit_.limit() == load{}) return;
  const std::optional<std::int64_t> from = next_read();
  is_asking_ = from.has_value();
  if (from) t.send(ports::poller, refetch{*own_.source, {t.self}, *from});
}

bool catch_up::excuse(std::int64_t offset) {
  parked_lanes& parked = own_.records.parked();
  const auto lane = std::ranges::find(parked.all(), offset, &parked_lane::from);
  if (lane == parked.all().end() || !check_.has_failed(lane->id)) return false;
  parked.forget(lane->id, check_.excuse(lane->id));
  return true;
}

std::string catch_up::problem() const {
  if (!has_changed() && !check_.has_failures()) return {};
  const char* finding = has_changed() ? "its lanes were parked under another ordering or lane_key"
                                      : "the log does not have just the records that its lanes were parked with, so "
                                        "lane_key has changed or compaction has removed some";
  const std::string place = to_string(*own_.source, own_.records.offsets().next().value_or(0));
  if (may_repeat_)
    return fmt::format("{}: {}. So that none is skipped, every record from here on runs again", place, finding);
  return fmt::format(
      "{}: {}. {} so that no record is skipped or counts twice. {}Go back to the old lanes until they have caught up; "
      "or "
      "start once with troupe.state.recount=true, to run every record from here on again",
      place, finding, has_changed() ? "The partition waits" : "Those lanes wait",
      has_changed() ? "" : "If lane_key is as it was, wake them. ");
}

}  // namespace troupe::core

#include "kafka/consumer/fetch_control.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>

#include "actors/director/messages.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;

constexpr core::duration prefetch_check_interval = 20ms;
// A partition with no credit for this long gives up its prefetch.
constexpr core::duration long_stop = 30s;
constexpr core::duration long_stop_for_copies = 1s;
constexpr core::duration longest_wait_for_room = 3s;
constexpr core::duration between_resizes = 200ms;
constexpr core::duration between_reads_of_damage = 1s;
// With less, even a few partitions would fetch the same records again and again.
constexpr std::size_t least_prefetch = 32U << 20U;

offset_reset policy_in(const properties& settings) {
  const std::string& word = settings.at("auto.offset.reset");
  if (word == "error") return offset_reset::error;
  return word == "latest" ? offset_reset::latest : offset_reset::earliest;
}

std::int64_t room_for_prefetch(const core::tuning& limits) {
  return static_cast<std::int64_t>(std::max(limits.budget_bytes / 2, least_prefetch));
}

}  // namespace

fetch_control::fetch_control(const properties& settings, core::plan_ptr plan, core::group_member& member,
                             reporter& reports, std::function<void()> wake)
    : plan_{std::move(plan)},
      member_{member},
      reports_{reports},
      wake_{std::move(wake)},
      policy_{policy_in(settings)},
      settings_{settings},
      sizer_{fetch_client::largest_part(settings), room_for_prefetch(plan_->tuning) / 8},
      client_{std::make_unique<fetch_client>(settings_, sizer_.divisor(), reports_, wake_)} {}

void fetch_control::start(const topic_partition& source, core::partition_address owner,
                          const std::optional<core::progress>& from) {
  const bool has_copies = plan_->tier_of(source.topic).has_value();
  const offset_reset policy = plan_->reads_whole(source.topic) ? offset_reset::earliest : policy_;
  fetch& own = fetches_.try_emplace(source, client_->handle(), source, wake_, policy).first->second;
  own.route = &plan_->routes[plan_->route_of(source.topic).value()];
  own.has_copies = has_copies;
  own.has_begun = from.has_value();
  own.owner = owner;
  own.records.start(from);
}

void fetch_control::stop(const topic_partition& source, bool for_good) {
  again_.stop(source);
  const auto found = fetches_.find(source);
  if (found == fetches_.end()) return;
  found->second.owner = {};
  found->second.records.pause();
  if (for_good) fetches_.erase(found);
}

event_ptr fetch_control::next_error() {
  event_ptr error = client_->next_error();
  if (!error && second_client_) error = second_client_->next_error();
  return error ? std::move(error) : again_.next_error();
}

bool fetch_control::serve(core::time_point now) {
  const core::budget& mailboxes = member_.mailboxes();
  bool more = false;
  under_pressure_ = false;
  for (auto& [source, each] : fetches_) {
    if (!each.owner || now < each.next_read) continue;
    if (!each.records.paused() && !each.records.may_have_records()) {
      each.last_credit = now;  // With nothing prefetched, it does not wait for any.
      continue;
    }
    const core::load credit = member_.credit_for(each.owner);
    if (credit == core::load{}) {
      each.last_full = now;
      under_pressure_ = under_pressure_ || !each.records.paused();
      continue;
    }
    each.last_credit = now;
    // Resuming costs a fetch, so it waits a while for the mailbox to have room for a good part of one.
    if (each.records.paused() && (now - each.last_full >= longest_wait_for_room ||
                                  mailboxes.held_by(each.owner.id).below(mailboxes.limit(each.owner.id) / 2))) {
      each.records.resume();
    }
    if (each.records.paused() || !each.records.may_have_records()) continue;
    deliver(source, each, credit, now);
    more = true;
  }
  again_.serve(now);
  if (now >= next_prefetch_check_) {
    next_prefetch_check_ = now + prefetch_check_interval;
    size_fetches(now);
    set_fast_ones_apart(now);
    limit_prefetch(now);
  }
  return more;
}

void fetch_control::deliver(const topic_partition& source, fetch& from, const core::load& credit,
                            core::time_point now) {
  const partition_queue::fetched found = from.records.take(credit, from.route->options(), builder_);
  const std::int64_t bytes = found.records ? found.records->cost.bytes : 0;
  fetched_bytes_ += bytes;
  from.pace.delivered(bytes);
  if (found.moved && !std::exchange(from.has_begun, true)) {
    const std::int64_t first = from.records.first().value_or(0);
    member_.note_start(source, first);
    const std::string text = fmt::format("{}: the group has no offset for it, so auto.offset.reset starts it here",
                                         core::to_string(source, first));
    if (first > 0) reports_.log({log_level::info, text, "first offsets", core::lines_of_one_kind});
  }
  if (found.moved) {
    member_.deliver(from.owner, {found.records, from.records.next(), {}, found.at_end, from.records.leader_epoch()});
  }
  report(source, from, found, now);
}

void fetch_control::report(const topic_partition& source, fetch& from, const partition_queue::fetched& found,
                           core::time_point now) {
  for (const auto [first, end] : found.deleted) {
    const std::string text = fmt::format(
        "{}: the offset is out of range, because records were deleted before they were read; auto.offset.reset skips "
        "{} offsets, to {}. Give the topic more retention or the group more members; earliest skips the fewest",
        core::to_string(source, first), end - first, end);
    reports_.log({log_level::error, text});
    plan_->actors.send(from.owner, core::offset_was_reset{end - first});
  }
  for (const auto& [code, text] : found.errors) reports_.report(code, text);
  if (found.has_no_position) {
    const std::string why = fmt::format("{}: {}; commit an offset, or set auto.offset.reset to earliest or latest",
                                        core::to_string(source), *found.has_no_position);
    plan_->actors.send(core::registered::director, core::shut_down{why});
    from.next_read = core::never;
  }
  if (found.unreadable) {
    const std::string text = fmt::format(
        "{}: the batch here cannot be read, so the partition waits ({}); move its leader to a sound replica, or skip "
        "the batch as docs/reference/guarantees.md describes",
        core::to_string(source, from.records.next()), *found.unreadable);
    reports_.log({log_level::error, text, "unreadable batches", 3});
    from.next_read = now + between_reads_of_damage;
  }
  if (found.truncated) {
    const std::int64_t end = found.truncated->offset;
    const std::string text = fmt::format(
        "{}: the log was truncated or made anew, so it goes back {} offsets, to {}; its lost records may have run",
        core::to_string(source, from.records.next()), from.records.next() - end, end);
    reports_.log({log_level::warning, text});
    member_.on_truncation(source, *found.truncated);
  }
}

void fetch_control::size_fetches(core::time_point now) {
  std::int64_t unpacked = 0;
  for (auto& [source, each] : fetches_) unpacked += each.records.take_arrivals();
  core::fetch_sizer::traffic latest = client_->take_traffic();  // Last, so that it has the responses of all those.
  if (second_client_) latest += second_client_->take_traffic();
  latest.unpacked_bytes = unpacked;
  if (client_->divisor() == sizer_.divisor()) sizer_.observe(latest, now);
  if (client_->divisor() == sizer_.divisor() || now < next_resize_) return;
  next_resize_ = now + between_resizes;
  std::unique_ptr<fetch_client> resized = try_to_connect(settings_);
  if (!resized) return;
  for (auto& [source, each] : fetches_) {
    each.records.move_to(resized->handle());
    each.is_apart = false;
  }
  client_ = std::move(resized);
  second_client_.reset();
  reports_.log({log_level::debug, fmt::format("fetches now ask for 1/{} of fetch.max.bytes", sizer_.divisor())});
}

void fetch_control::set_fast_ones_apart(core::time_point now) {
  if (now < next_pace_review_ || client_->divisor() != sizer_.divisor()) return;
  next_pace_review_ = now + core::pace_watch::period_for(client_->wait());
  const int held_fetches = client_->take_held_fetches();
  for (auto& [source, each] : fetches_) {
    if (each.pace.review(held_fetches, now) != each.is_apart) change_client(source, each);
  }
  if (std::ranges::none_of(fetches_, [](const auto& entry) { return entry.second.is_apart; })) second_client_.reset();
}

void fetch_control::change_client(const topic_partition& source, fetch& moving) {
  if (!second_client_) second_client_ = try_to_connect(fetch_client::with_short_wait(settings_));
  if (!second_client_) return;
  moving.is_apart = !moving.is_apart;
  moving.records.move_to((moving.is_apart ? second_client_ : client_)->handle());
  const char* where = moving.is_apart ? "is fast, so it is now fetched apart from" : "is again fetched with";
  const std::string text = fmt::format("{} {} the others", core::to_string(source), where);
  reports_.log({log_level::info, text, "fast partitions", core::lines_of_one_kind});
}

// Fetching can go on as it is.
std::unique_ptr<fetch_client> fetch_control::try_to_connect(const properties& settings) {
  try {
    return std::make_unique<fetch_client>(settings, sizer_.divisor(), reports_, wake_);
  } catch (const std::runtime_error& error) {
    reports_.log({log_level::warning, fmt::format("cannot start another client to fetch with: {}", error.what()),
                  "fetch clients"});
    return nullptr;
  }
}

// librdkafka's prefetch grows with the number of partitions. Those that have waited longest for credit give theirs up.
// A quarter of the room is for fetches on their way, and for blocks that wait to be used again.
void fetch_control::limit_prefetch(core::time_point now) {
  std::int64_t excess = -room_for_prefetch(plan_->tuning) / 4 * 3;
  std::vector<std::pair<fetch*, std::int64_t>> waiting;
  for (auto& [source, each] : fetches_) {
    if (!each.owner || each.records.paused()) continue;
    const std::int64_t bytes = each.records.prefetched_bytes(fetched_bytes_);
    excess += bytes;
    if (each.last_credit < now) waiting.emplace_back(&each, bytes);
  }
  fetched_bytes_ = 0;
  std::ranges::sort(waiting, {}, [](const auto& entry) { return entry.first->last_credit; });
  for (const auto& [each, bytes] : waiting) {
    if (excess <= 0 && now - each->last_credit < (each->has_copies ? long_stop_for_copies : long_stop)) continue;
    excess -= bytes;
    each->records.pause();
  }
}

}  // namespace troupe::kafka

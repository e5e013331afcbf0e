#include "kafka/intake.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;

constexpr core::duration prefetch_check_interval = 20ms;
// A partition with no credit for this long gives up its prefetch.
constexpr core::duration long_stop = 30s;
constexpr core::duration long_stop_for_copies = 1s;
constexpr core::duration longest_wait_for_room = 3s;
constexpr core::duration between_reads_of_damage = 1s;
// With less, even a few partitions would fetch the same records again and again.
constexpr std::size_t least_prefetch = 32U << 20U;

}  // namespace

intake::intake(rd_kafka_t& client, core::blueprint_ptr plan, core::post_office actors, const reporter& reports,
               std::function<void()> wake)
    : client_{client},
      plan_{std::move(plan)},
      actors_{std::move(actors)},
      reports_{reports},
      wake_{std::move(wake)},
      budget_{plan_->tuning, plan_->routes.size()} {}

void intake::add(std::span<const topic_partition> partitions) {
  for (const topic_partition& source : partitions) {
    const auto [entry, added] =
        lines_.try_emplace(source, client_, source, wake_, plan_->tier_of(source.topic).has_value());
    if (!added) continue;
    // A subscription by pattern also brings the route's own dead-letter topics, and other groups' retry topics.
    const std::optional<std::size_t> route = plan_->route_of(source.topic);
    entry->second.route = route.value_or(0);
    close(entry->second, route ? phase::unread : phase::unrouted);
  }
}

void intake::remove(std::span<const topic_partition> partitions) {
  for (const topic_partition& source : partitions) {
    if (const auto gone = lines_.extract(source)) budget_.close(gone.mapped().actor.id);
  }
}

void intake::after_rebalance() {
  for (auto& [source, each] : lines_) {
    if (each.now == phase::unrouted) each.records.pause();
    each.records.refetch();
  }
}

void intake::hold(std::span<const topic_partition> partitions) {
  for (const topic_partition& source : partitions) {
    if (const auto found = lines_.find(source); found != lines_.end()) found->second.now = phase::leaving;
  }
}

void intake::disown(std::span<const topic_partition> partitions) {
  for (const topic_partition& source : partitions) close(lines_.at(source), phase::leaving);
}

void intake::restart() {
  for (auto& [source, each] : lines_) {
    if (each.now != phase::unrouted) close(each, phase::unread);
  }
}

std::vector<topic_partition> intake::partitions() const {
  std::vector<topic_partition> all;
  for (const auto& [source, each] : lines_) all.push_back(source);
  return all;
}

std::size_t intake::opening() const {
  const auto waits = [](const auto& entry) { return entry.second.now < phase::open; };
  return static_cast<std::size_t>(std::ranges::count_if(lines_, waits));
}

std::vector<core::assignment> intake::unread() const {
  std::vector<core::assignment> wanted;
  for (const auto& [source, each] : lines_) {
    if (each.now == phase::unread) wanted.push_back({source, each.route, std::nullopt, {}, each.ticket});
  }
  return wanted;
}

void intake::announce(std::vector<core::assignment> read, log_register& logs) {
  core::partitions_assigned news;
  for (core::assignment& each : read) {
    const auto found = lines_.find(each.source);
    if (found == lines_.end() || found->second.ticket != each.ticket || found->second.now != phase::unread) continue;
    line& own = found->second;
    own.now = phase::announced;
    const std::optional<std::int64_t> cut = std::exchange(own.cut, std::nullopt);
    if (logs.correct(each)) {
      const std::string text =
          fmt::format("{}: the topic was made anew, so it starts at offset 0", core::to_string(each.source));
      reports_.log({log_level::warning, text, "new topic", 10});
      own.records.start_elsewhere(0);
      own.began_at = 0;
    } else if (cut) {
      own.began_at = std::min(*cut, each.committed.value_or(own.began_at.value_or(*cut)));
      own.records.start_at(own.began_at);
      each = {each.source, each.route, std::nullopt, {}, each.ticket, each.log, true};
    } else {
      own.records.start_at(each.committed);
      own.began_at = each.committed;
    }
    news.partitions.push_back(std::move(each));
  }
  actors_.send(core::cast::coordinator, std::move(news));
}

void intake::open(const core::fetch_for& request) {
  const auto found = lines_.find(request.source);
  if (found == lines_.end() || found->second.ticket != request.ticket) return;
  line& own = found->second;
  own.actor = request.partition;
  if (own.now != phase::announced) return;
  own.now = phase::open;
  if (request.from) own.records.start_elsewhere(*(own.began_at = request.from));
  budget_.open(own.actor.id, own.route, request.head_only);
  if (std::exchange(own.went_back, false)) actors_.send(own.actor, core::offset_was_reset{0});
}

void intake::rewind(const core::rewind_partition& request) {
  if (!owns(request.partition, request.source)) return;
  line& own = lines_.at(request.source);
  close(own, own.now == phase::open ? phase::unread : own.now);
}

bool intake::owns(core::partition_address actor, const topic_partition& source) const {
  const auto found = lines_.find(source);
  return found != lines_.end() && found->second.actor == actor;
}

bool intake::serve(core::time_point now) {
  bool more = false;
  under_pressure_ = false;
  for (auto& [source, each] : lines_) {
    if (each.now != phase::open || now < each.next_read) continue;
    if (!each.records.paused() && !each.records.may_have_records()) {
      each.last_credit = now;  // With nothing prefetched, it does not wait for any.
      continue;
    }
    const core::load credit = budget_.credit(each.actor.id);
    if (credit == core::load{}) {
      each.last_full = now;
      under_pressure_ = under_pressure_ || !each.records.paused();
      continue;
    }
    each.last_credit = now;
    // Resuming costs a fetch, so it waits a while for the mailbox to have room for a good part of one.
    if (each.records.paused() && (now - each.last_full >= longest_wait_for_room ||
                                  budget_.held_by(each.actor.id).below(budget_.share(each.actor.id) / 2))) {
      each.records.resume();
    }
    if (each.records.paused() || !each.records.may_have_records()) continue;
    deliver(source, each, credit, now);
    more = true;
  }
  if (now >= next_prefetch_check_) limit_prefetch(now);
  return more;
}

void intake::deliver(const topic_partition& source, line& from, const core::load& credit, core::time_point now) {
  const feed::haul found = from.records.take(credit, plan_->routes[from.route].options(), builder_);
  if (found.records) {
    budget_.charge(from.actor.id, found.records->cost);
    fetched_bytes_ += found.records->cost.bytes;
  }
  if (found.moved && !from.began_at) {
    from.began_at = from.records.first();
    if (from.began_at > 0) {
      const std::string text = fmt::format("{}: the group has no offset for it, so auto.offset.reset starts it here",
                                           core::to_string(source, *from.began_at));
      reports_.log({log_level::info, text, "first offsets", 10});
    }
  }
  if (found.moved) {
    actors_.send(from.actor,
                 core::records_fetched{found.records, from.records.next(), budget_.share(from.actor.id), found.at_end});
  }
  for (const auto [first, end] : found.deleted) {
    const std::string text = fmt::format(
        "{}: the offset is out of range, because records were deleted before they were read; auto.offset.reset skips "
        "{} offsets, to {}. Give the topic more retention or the group more members; earliest skips the fewest",
        core::to_string(source, first), end - first, end);
    reports_.log({log_level::error, text});
    actors_.send(from.actor, core::offset_was_reset{end - first});
  }
  for (const auto& [code, text] : found.errors) {
    if (code != RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
      reports_.report(code, text);
      continue;
    }
    const std::string why = fmt::format("{}; commit an offset, or set auto.offset.reset to earliest or latest", text);
    actors_.send(core::cast::director, core::shut_down{why});
  }
  if (found.unreadable) {
    const std::string text = fmt::format(
        "{}: the batch here cannot be read, so the partition waits ({}); move its leader to a sound replica, or skip "
        "the batch as docs/guarantees.md describes",
        core::to_string(source, from.records.next()), *found.unreadable);
    reports_.log({log_level::error, text, "unreadable batches", 3});
    from.next_read = now + between_reads_of_damage;
  }
  if (found.went_back) go_back(source, from, *found.went_back);
}

// A new actor starts afresh, from the committed offset if that is still in the log. It is read again, since a commit
// that was sent may yet be aborted with its outputs.
void intake::go_back(const topic_partition& source, line& from, std::int64_t offset) {
  const std::string text = fmt::format(
      "{}: the offset is out of range, because the log was truncated or made anew; it goes back {} offsets, to {}",
      core::to_string(source, from.records.next()), from.records.next() - offset, offset);
  reports_.log({log_level::warning, text});
  from.went_back = true;
  from.cut = offset;
  from.records.start_at(offset);
  close(from, phase::unread);
}

// Ends whatever ties the line to its last actor.
void intake::close(line& which, phase next) {
  budget_.close(std::exchange(which.actor, {}).id);
  which.ticket = ++tickets_;
  which.now = next;
}

// librdkafka's prefetch grows with the number of partitions. Those that have waited longest for credit give theirs up.
void intake::limit_prefetch(core::time_point now) {
  next_prefetch_check_ = now + prefetch_check_interval;
  std::int64_t excess = -static_cast<std::int64_t>(std::max(plan_->tuning.budget_bytes / 2, least_prefetch));
  std::vector<std::pair<line*, std::int64_t>> waiting;
  for (auto& [source, each] : lines_) {
    if (each.now != phase::open || each.records.paused()) continue;
    const std::int64_t bytes = each.records.prefetched_bytes(fetched_bytes_);
    excess += bytes;
    if (each.last_credit < now) waiting.emplace_back(&each, bytes);
  }
  fetched_bytes_ = 0;
  std::ranges::sort(waiting, {}, [](const auto& entry) { return entry.first->last_credit; });
  for (const auto& [each, bytes] : waiting) {
    if (excess <= 0 && now - each->last_credit < (each->holds_copies ? long_stop_for_copies : long_stop)) continue;
    excess -= bytes;
    each->records.pause();
  }
}

}  // namespace troupe::kafka

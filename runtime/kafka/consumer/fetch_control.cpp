#include "kafka/consumer/fetch_control.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>
#include <stdexcept>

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
  return word == "latest" || word == "largest" || word == "end" ? offset_reset::latest : offset_reset::earliest;
}

std::int64_t room_for_prefetch(const core::tuning& limits) {
  return static_cast<std::int64_t>(std::max(limits.budget_bytes / 2, least_prefetch));
}

}  // namespace

fetch_control::fetch_control(const properties& settings, core::plan_ptr plan, core::message_sender actors,
                             reporter& reports, std::function<void()> wake)
    : plan_{std::move(plan)},
      actors_{std::move(actors)},
      reports_{reports},
      wake_{std::move(wake)},
      policy_{policy_in(settings)},
      settings_{settings},
      sizer_{fetch_client::largest_part(settings), room_for_prefetch(plan_->tuning) / 8},
      client_{std::make_unique<fetch_client>(settings_, sizer_.divisor(), reports_, wake_)},
      budget_{plan_->tuning, plan_->routes.size()} {}

// A static member is given back its predecessor's partitions, whatever it subscribes to.
void fetch_control::add(std::span<const topic_partition> partitions) {
  for (const topic_partition& source : partitions) {
    if (plan_->route_of(source.topic) && !plan_->tier_of(source.topic)) add_line(source, std::nullopt);
  }
}

void fetch_control::add_line(const topic_partition& source, std::optional<topic_partition> follows) {
  const auto [entry, added] =
      lines_.try_emplace(source, client_->handle(), source, wake_, follows ? offset_reset::earliest : policy_);
  if (!added) return;
  entry->second.route = plan_->route_of(source.topic).value();
  entry->second.follows = std::move(follows);
  close(entry->second, phase::unread);
}

void fetch_control::follow(const partition_counts& counts) {
  if (std::vector<topic_partition> gone = followers_missing_from(counts); !gone.empty()) {
    remove(gone);
    actors_.send(core::registered::coordinator, core::partitions_lost{std::move(gone)});
  }
  for (const auto& [topic, count] : counts) {
    const std::optional<core::retry_tier> tier = plan_->tier_of(topic);
    if (!tier || !counts.contains(tier->source)) continue;
    for (std::int32_t number = 0; number < count; ++number) {
      const topic_partition copies{topic, number};
      const bool is_surplus = number >= counts.at(tier->source);
      const auto source = lines_.find({tier->source, is_surplus ? 0 : number});
      if (source == lines_.end() || source->second.now == phase::leaving) continue;
      if (!is_surplus || !plan_->shares_with(copies)) add_line(copies, source->first);
    }
  }
}

// A surplus partition counts too once its source has grown, since it then has another owner.
std::vector<topic_partition> fetch_control::followers_missing_from(const partition_counts& counts) const {
  std::vector<topic_partition> gone;
  for (const auto& [copies, each] : lines_) {
    if (!each.follows) continue;
    const auto source = counts.find(each.follows->topic);
    const bool has_moved =
        each.follows->partition != copies.partition && source != counts.end() && copies.partition < source->second;
    if (has_moved || !counts.contains(copies.topic)) gone.push_back(copies);
  }
  return gone;
}

std::vector<topic_partition> fetch_control::with_followers(std::span<const topic_partition> partitions) const {
  const std::set<topic_partition> named{partitions.begin(), partitions.end()};
  std::vector<topic_partition> all;
  for (const auto& [source, each] : lines_) {
    if (named.contains(each.follows.value_or(source))) all.push_back(source);
  }
  return all;
}

void fetch_control::remove(std::span<const topic_partition> partitions) {
  for (const topic_partition& source : partitions) {
    if (const auto gone = lines_.extract(source)) budget_.close(gone.mapped().actor.id);
  }
}

void fetch_control::hold(std::span<const topic_partition> partitions) {
  for (const topic_partition& source : partitions) {
    line& leaving = lines_.at(source);
    leaving.now = phase::leaving;
    leaving.records.pause();
  }
}

void fetch_control::disown(std::span<const topic_partition> partitions) {
  for (const topic_partition& source : partitions) close(lines_.at(source), phase::leaving);
}

void fetch_control::restart() {
  for (auto& [source, each] : lines_) close(each, phase::unread);
}

std::vector<topic_partition> fetch_control::partitions() const {
  std::vector<topic_partition> all;
  for (const auto& [source, each] : lines_) all.push_back(source);
  return all;
}

std::set<std::string> fetch_control::topics() const {
  std::set<std::string> all;
  for (const auto& [source, each] : lines_) all.insert(source.topic);
  return all;
}

std::size_t fetch_control::opening() const {
  const auto waits = [](const auto& entry) { return entry.second.now < phase::open; };
  return static_cast<std::size_t>(std::ranges::count_if(lines_, waits));
}

fetch_control::offset_query fetch_control::unread(const std::function<bool(const topic_partition&)>& is_held) const {
  offset_query query;
  for (const auto& [source, each] : lines_) {
    if (each.now != phase::unread) continue;
    const std::vector<topic_partition> sharing = sharing_changelog(source, each);
    if (is_held(source) || std::ranges::any_of(sharing, is_held)) continue;
    query.wanted.push_back({source, each.route, std::nullopt, {}, each.epoch});
    query.others.insert(query.others.end(), sharing.begin(), sharing.end());
  }
  return query;
}

// A retry partition must not start ahead of a source that is starting anew. A source waits even for a replay partition
// that it has not found, since another member may have.
std::vector<topic_partition> fetch_control::sharing_changelog(const topic_partition& source, const line& own) const {
  if (!plan_->routes[own.route].has_state()) return {};
  if (own.follows)
    return lines_.at(*own.follows).now == phase::unread ? std::vector{*own.follows} : std::vector<topic_partition>{};
  std::vector<topic_partition> all;
  for (int tier = core::replay_tier; tier <= core::highest_tier; ++tier) {
    topic_partition copies{plan_->own_topics.retry({source.topic, tier}), source.partition};
    if (tier == core::replay_tier || lines_.contains(copies)) all.push_back(std::move(copies));
  }
  return all;
}

void fetch_control::announce(std::vector<core::assignment> read, log_register& logs) {
  core::partitions_assigned news;
  for (core::assignment& each : read) {
    const auto found = lines_.find(each.source);
    if (found == lines_.end() || found->second.epoch != each.epoch || found->second.now != phase::unread) continue;
    line& own = found->second;
    own.now = phase::announced;
    each.truncated = own.truncated;
    if (logs.correct(each)) {
      const std::string text =
          fmt::format("{}: the topic was made anew, so it starts at offset 0", core::to_string(each.source));
      reports_.log({log_level::warning, text, "new topic", 10});
    }
    news.partitions.push_back(std::move(each));
  }
  actors_.send(core::registered::coordinator, std::move(news));
}

void fetch_control::open(const core::fetch_for& request) {
  const auto found = lines_.find(request.source);
  if (found == lines_.end() || found->second.epoch != request.epoch) return;
  line& own = found->second;
  own.actor = request.partition;
  if (own.now != phase::announced) return;
  own.now = phase::open;
  // Until its first commit, a partition must not go by the policy again: `latest` would have moved on.
  std::optional<core::progress> from = request.from;
  if (!from && own.began_at) from = {*own.began_at};
  if (from && own.truncated) from->truncate(own.truncated->offset);
  own.records.start(from);
  own.began_at = own.records.first();
  budget_.open(own.actor.id, own.route, request.head_only);
  if (std::exchange(own.truncated, std::nullopt)) actors_.send(own.actor, core::offset_was_reset{0});
}

void fetch_control::rewind(const core::rewind_partition& request) {
  if (!owns(request.partition, request.source)) return;
  line& own = lines_.at(request.source);
  close(own, own.now == phase::open ? phase::unread : own.now);
}

bool fetch_control::owns(core::partition_address actor, const topic_partition& source) const {
  const auto found = lines_.find(source);
  return found != lines_.end() && found->second.actor == actor;
}

bool fetch_control::serve(core::time_point now) {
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
  if (now >= next_prefetch_check_) {
    next_prefetch_check_ = now + prefetch_check_interval;
    size_fetches(now);
    limit_prefetch(now);
  }
  return more;
}

void fetch_control::deliver(const topic_partition& source, line& from, const core::load& credit, core::time_point now) {
  const partition_queue::fetched found = from.records.take(credit, plan_->routes[from.route].options(), builder_);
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
    actors_.send(from.actor, core::records_fetched{found.records, from.records.next(), budget_.share(from.actor.id),
                                                   found.at_end, from.records.leader_epoch()});
  }
  report(source, from, found, now);
}

void fetch_control::report(const topic_partition& source, line& from, const partition_queue::fetched& found,
                           core::time_point now) {
  for (const auto [first, end] : found.deleted) {
    const std::string text = fmt::format(
        "{}: the offset is out of range, because records were deleted before they were read; auto.offset.reset skips "
        "{} offsets, to {}. Give the topic more retention or the group more members; earliest skips the fewest",
        core::to_string(source, first), end - first, end);
    reports_.log({log_level::error, text});
    actors_.send(from.actor, core::offset_was_reset{end - first});
  }
  for (const auto& [code, text] : found.errors) reports_.report(code, text);
  if (found.has_no_position) {
    const std::string why = fmt::format("{}: {}; commit an offset, or set auto.offset.reset to earliest or latest",
                                        core::to_string(source), *found.has_no_position);
    actors_.send(core::registered::director, core::shut_down{why});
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
  if (found.truncated) go_back(source, from, *found.truncated);
}

// A new actor starts afresh, from what is committed and still in the log. That is read again, since a commit that was
// sent may yet be aborted with its outputs.
void fetch_control::go_back(const topic_partition& source, line& from, core::truncation found) {
  const std::string text = fmt::format(
      "{}: the log was truncated or made anew, so it goes back {} offsets, to {}; its lost records may have run",
      core::to_string(source, from.records.next()), from.records.next() - found.offset, found.offset);
  reports_.log({log_level::warning, text});
  from.truncated = found;
  // What shares its state must commit nothing more, or the state that is loaded next could lack that.
  for (auto& [copies, each] : lines_) {
    if (each.now == phase::open && plan_->shares_with(copies) == source) close(each, phase::unread);
  }
  close(from, phase::unread);
}

// Ends whatever ties the line to its last actor.
void fetch_control::close(line& which, phase next) {
  budget_.close(std::exchange(which.actor, {}).id);
  which.epoch = ++epochs_;
  which.now = next;
  which.records.pause();
}

void fetch_control::size_fetches(core::time_point now) {
  std::int64_t unpacked = 0;
  for (auto& [source, each] : lines_) unpacked += each.records.take_arrivals();
  core::fetch_sizer::traffic latest = client_->take_traffic();  // Last, so that it has the responses of all those.
  latest.unpacked_bytes = unpacked;
  if (client_->divisor() == sizer_.divisor()) sizer_.observe(latest, now);
  if (client_->divisor() == sizer_.divisor() || now < next_resize_) return;
  next_resize_ = now + between_resizes;
  std::unique_ptr<fetch_client> resized;
  try {
    resized = std::make_unique<fetch_client>(settings_, sizer_.divisor(), reports_, wake_);
  } catch (const std::runtime_error& error) {
    return reports_.log(
        {log_level::warning, fmt::format("cannot change the size of fetches: {}", error.what()), "fetch sizes"});
  }
  for (auto& [source, each] : lines_) each.records.move_to(resized->handle());
  client_ = std::move(resized);
  reports_.log({log_level::debug, fmt::format("fetches now ask for 1/{} of fetch.max.bytes", sizer_.divisor())});
}

// librdkafka's prefetch grows with the number of partitions. Those that have waited longest for credit give theirs up.
void fetch_control::limit_prefetch(core::time_point now) {
  std::int64_t excess = -room_for_prefetch(plan_->tuning);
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
    if (excess <= 0 && now - each->last_credit < (each->follows ? long_stop_for_copies : long_stop)) continue;
    excess -= bytes;
    each->records.pause();
  }
}

}  // namespace troupe::kafka

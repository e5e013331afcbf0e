#include "kafka/consumer/refetcher.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "actors/director/messages.hpp"

namespace troupe::kafka {
namespace {

constexpr std::ptrdiff_t most_at_once = 4;
constexpr std::chrono::seconds reading_turn{1};
constexpr std::chrono::seconds idle_client_life{30};
constexpr std::chrono::seconds after_failed_read{1};
// A chunk is full before that.
constexpr core::load whole_chunk{std::numeric_limits<std::int32_t>::max(), 1 << 20};

}  // namespace

refetcher::refetcher(core::plan_ptr plan, reporter& reports, std::function<void()> wake, offset_reset policy,
                     connector connect)
    : plan_{std::move(plan)},
      reports_{reports},
      wake_{std::move(wake)},
      policy_{policy},
      connect_{std::move(connect)} {}

void refetcher::ask(const core::refetch& request) {
  const auto found = std::ranges::find(readings_, request.source, &reading::source);
  (found != readings_.end() ? *found : readings_.emplace_back(reading{request.source})).request = request;
}

void refetcher::stop(const topic_partition& source) {
  readings_.remove_if([&](const reading& each) { return each.source == source; });
}

void refetcher::serve(core::time_point now) {
  if (readings_.empty()) {
    if (client_ && now - last_used_ >= idle_client_life) client_.reset();
    return;
  }
  last_used_ = now;
  if (!client_ && now >= next_connect_) {
    next_connect_ = now + after_failed_read;
    client_ = connect_();
  }
  if (!client_) return;
  give_turns(now);
  for (reading& each : readings_) {
    if (each.records && each.request && now >= each.next_try) answer(each, now);
  }
}

// One that has asked for nothing lately gives way at once.
void refetcher::give_turns(core::time_point now) {
  const auto has_turn = [](const reading& each) { return each.records != nullptr; };
  const bool some_wait = std::ssize(readings_) > most_at_once;
  const core::duration idle_time = some_wait ? core::duration{std::chrono::milliseconds{20}} : reading_turn;
  readings_.remove_if([&](const reading& each) { return !each.request && now - each.answered >= idle_time; });
  const auto overdue = std::ranges::find_if(readings_, [&](const reading& each) {
    return has_turn(each) && (each.answered >= each.began || now - each.began >= 10 * reading_turn) &&
           now - each.began >= reading_turn;
  });
  if (some_wait && overdue != readings_.end()) {
    overdue->records.reset();
    readings_.splice(readings_.end(), readings_, overdue);
  }
  std::ptrdiff_t free = most_at_once - std::ranges::count_if(readings_, has_turn);
  for (reading& each : readings_) {
    if (has_turn(each) || !each.request || free-- <= 0) continue;
    // What `latest` would skip is still there to be read.
    const bool may_skip = policy_ != offset_reset::error || plan_->reads_whole(each.source.topic);
    each.records = std::make_unique<partition_queue>(client_->handle(), each.source, wake_,
                                                     may_skip ? offset_reset::earliest : offset_reset::error);
    each.began = now;
  }
}

void refetcher::answer(reading& own, core::time_point now) {
  const core::refetch request = own.request.value();
  partition_queue& queue = *own.records;
  if (queue.paused() || queue.next() != request.from) queue.start(core::progress{request.from});
  if (!queue.may_have_records()) return;
  const route_options& route = plan_->routes[plan_->route_of(own.source.topic).value()].options();
  const partition_queue::fetched found = queue.take(whole_chunk, route, builder_);
  for (const auto& [code, text] : found.errors) reports_.report(code, text);
  if (queue.paused())
    own.next_try = now + after_failed_read;  // If the log was truncated, the partition's own fetch tells.
  if (found.has_no_position) {
    const std::string why = fmt::format(
        "{}: the records of a parked lane are gone: {}; to go on without them, set auto.offset.reset to earliest",
        core::to_string(own.source, request.from), *found.has_no_position);
    plan_->actors.send(core::registered::director, core::shut_down{why});
  }
  if (found.unreadable) {
    const std::string text = fmt::format(
        "{}: the batch here cannot be read, so the parked lanes wait ({}); move its leader to a sound replica",
        core::to_string(own.source, queue.next()), *found.unreadable);
    reports_.log({log_level::error, text, "unreadable batches", 3});
  }
  if (queue.next() <= request.from) {
    if (queue.may_have_records()) wake_();
    return;
  }
  const std::int64_t deleted_before = found.deleted.empty() ? 0 : found.deleted.back().end;
  plan_->actors.send(request.partition,
                     core::records_refetched{found.records, {request.from, queue.next()}, deleted_before});
  own.request.reset();
  own.answered = now;
}

}  // namespace troupe::kafka

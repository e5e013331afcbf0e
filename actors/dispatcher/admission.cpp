#include "actors/dispatcher/admission.hpp"

#include <fmt/core.h>

#include <algorithm>

namespace troupe::core {
namespace {

log_line line_for(const breaker::change& change, const route_plan& route) {
  const std::string& name = route.name;
  if (!change.opened_for) {
    return {log_level::info, fmt::format("{}: the circuit breaker is closed again", name), "closing of " + name, 3};
  }
  return {log_level::warning,
          fmt::format("{}: the circuit breaker is open, so records wait and use no attempts: {}", name,
                      change.opened_for->describe()),
          "opening of " + name, 3};
}

}  // namespace

void admission::obey(route_controls controls, turn& t) {
  if (!controls_ || controls_->rate != controls.rate) tokens_.set(controls.rate, t.now);
  if (halted_ && controls_ && controls_->resumes != controls.resumes) {
    halted_ = false;
    dead_letters_.clear();
  }
  controls_ = std::move(controls);
  published_.reset();
}

bool admission::admits(const topic_partition& source, time_point now) const {
  return !shut() && now >= breaker_.admits_at() && !is_paused(source);
}

bool admission::is_paused(const topic_partition& source) const {
  return controls_ && controls_->paused_partitions.contains(source);
}

time_point admission::opens_at() const {
  if (shut() || reserved_in_flight_ >= most_in_flight()) return never;
  const bool whole_batch = route_.kind() == detail::call_kind::batch && breaker_.closed();
  const auto wanted = static_cast<std::size_t>(whole_batch ? route_.batch.records : 1);
  return std::max(breaker_.admits_at(), tokens_.ready_at(wanted));
}

std::size_t admission::reserve(std::size_t most, time_point now) {
  if (!breaker_.closed()) most = 1;
  if (limits_in_flight()) most = std::min(most, most_in_flight() - reserved_in_flight_);
  const std::size_t count = tokens_.take(most, now);
  if (limits_in_flight()) reserved_in_flight_ += count;
  started_ += count;
  return count;
}

void admission::give_back(std::size_t count) {
  tokens_.give_back(count);
  started_ -= count;
  if (limits_in_flight()) reserved_in_flight_ -= count;
}

bool admission::allow_dead_letter(turn& t) {
  if (halted_) return false;
  const dead_letter_cap& cap = route_.options().dead_letter_cap;
  while (!dead_letters_.empty() && later(dead_letters_.front(), cap.within) <= t.now) dead_letters_.pop_front();
  if (std::ssize(dead_letters_) < cap.records) {
    dead_letters_.push_back(t.now);
    return true;
  }
  halted_ = true;
  published_.reset();
  const std::string text = fmt::format(
      "{} is halted, since it would write more than {} dead letters within {}. Its records stay uncommitted; mend the "
      "cause, then resume it, in code or by its control, or restart",
      route_.name, cap.records, readable(cap.within));
  t.send(ports::monitor, log_line{log_level::error, text});
  return false;
}

bool admission::tell_changes(turn& t) {
  while (const std::optional<breaker::change> change = breaker_.take_change()) {
    t.send(ports::monitor, line_for(*change, route_));
  }
  const breaker_state state = breaker_.state(t.now);
  return controls_ && std::exchange(published_, state) != state;
}

route_published admission::describe(time_point now) const {
  const route_controls& controls = controls_ ? *controls_ : route_.first_controls;
  const std::set<topic_partition>& paused = controls.paused_partitions;
  const detail::subscription& topics = route_.spec->topics;
  return {{route_.name,
           breaker_.state(now),
           controls.paused,
           halted_,
           {paused.begin(), paused.end()},
           controls.rate,
           topics.regex ? std::vector{*topics.regex} : topics.names},
          obstacle(now),
          {controls.revision, started_, rate_waits_, now, controls.own_limit}};
}

wait_cause admission::obstacle(time_point now) const {
  if (halted_) return wait_cause::halted;
  if (!lease_held_) return wait_cause::group;
  if (!breaker_.closed() || now < breaker_.admits_at()) return wait_cause::breaker;
  if (reserved_in_flight_ >= most_in_flight()) return wait_cause::handler;
  return !shut() && now < opens_at() ? wait_cause::rate_limit : wait_cause::unknown;
}

}  // namespace troupe::core

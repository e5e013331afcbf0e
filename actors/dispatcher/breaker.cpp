#include "actors/dispatcher/breaker.hpp"

#include <algorithm>

namespace troupe::core {
namespace {

// Closing too early would cost attempts, so a dependency that was throwing must do better than one lucky call.
constexpr int good_probes_after_throws = 3;

breaker::era next(breaker::era last) { return breaker::era{static_cast<std::uint64_t>(last) + 1}; }

}  // namespace

breaker_state breaker::state(time_point now) const {
  if (!outage_) return breaker_state::closed;
  return now >= admits_at() || outage_->probe_is_out ? breaker_state::half_open : breaker_state::open;
}

// The next probe does not wait for this one's end, or one that hangs would keep the breaker open.
breaker::era breaker::begin_call(time_point now, std::uint64_t chance) {
  if (outage_) {
    outage_->probe_is_out = true;
    ++outage_->probes;
    back_off(*outage_, now, chance);
  }
  return era_;
}

std::optional<breaker::change> breaker::take_change() {
  if (changes_.empty()) return std::nullopt;
  change first = std::move(changes_.front());
  changes_.pop_front();
  return first;
}

bool breaker::end_call(era began) {
  if (!outage_ || began != era_) return false;
  outage_->probe_is_out = false;
  return true;
}

void breaker::hear_good_probe(era began) {
  if (!end_call(began)) return;
  next_probe_ = {};
  outage_->probes = 0;  // The next may be a bad record, which must not cost a long wait.
  if (!outage_->is_guessed || ++outage_->good_probes >= good_probes_after_throws) reset();
}

void breaker::hear_answer(era began, const record_result& record, turn& t) {
  const bool is_probe = end_call(began);
  const attempt& result = *record.result;
  if (result.what == verdict::unavailable && route_.on_unavailable == on_unavailable::back_off_route &&
      !result.lane_only) {
    hear_unavailable(began, record, t);
  } else if (is_probe && (result.what == verdict::reject || result.lane_only)) {
    next_probe_ = {};  // It may never have reached the dependency, so it proves nothing.
  }
}

void breaker::hear_unavailable(era began, const record_result& record, turn& t) {
  const attempt& result = *record.result;
  if (result.after) held_until_ = std::max(held_until_, later(t.now, *result.after));
  if (outage_) {
    outage_->is_guessed = false;
    if (began == era_) fail_probe(t);
  } else if (result.after || (began == era_ && !record.has_waited)) {
    // Otherwise a record that waits again, while others get through, has a problem of its own.
    open(result.why, t);
  }
}

bool breaker::hear_unproven(era began, const record_result& record, turn& t) {
  const breaker_policy& policy = route_.breaker;
  if (end_call(began)) fail_probe(t);
  if (!outage_) {
    // It began before an outage that is over. That excuse works once, or short outages would shield a bad record.
    if (began != era_ && !record.has_waited) return true;
    if (policy.window == 0 || record.failures > 0 || record.proof.first_failure > 0) return false;
    throws_.push_back(++samples_);
    if (static_cast<double>(recent_throws()) < policy.failing * policy.window) return false;
    open(record.result->why, t);
  }
  outage_.value().is_guessed = true;
  return true;
}

// It may be a bad record, so it does not undo what good probes have shown.
void breaker::fail_probe(turn& t) { back_off(outage_.value(), t.now, t.chance()); }

void breaker::open(const failure& why, turn& t) {
  era_ = next(era_);
  back_off(outage_.emplace(outage{}), t.now, t.chance());
  changes_.push_back({why});
}

void breaker::reset() {
  if (!outage_) return;
  era_ = next(era_);
  outage_.reset();
  next_probe_ = {};
  throws_.clear();
  changes_.emplace_back();
}

void breaker::back_off(const outage& during, time_point now, std::uint64_t chance) {
  const backoff waits{route_.retry.backoff.first,
                      std::min(route_.retry.backoff.longest, route_.breaker.probe_interval)};
  next_probe_ = later(now, backoff_after(during.probes + 1, waits, chance));
}

std::size_t breaker::recent_throws() {
  const auto window = static_cast<std::uint64_t>(route_.breaker.window);
  while (!throws_.empty() && throws_.front() + window <= samples_) throws_.pop_front();
  return throws_.size();
}

}  // namespace troupe::core

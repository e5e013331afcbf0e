#include "actors/partition/partition_lock.hpp"

#include <algorithm>
#include <utility>

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

// A borrower starts records for this long at a time.
constexpr duration borrowed_time = 250ms;
constexpr duration longest_wait_for_handler = 30s;
// After a loan the owner runs for as long as that took, up to this.
constexpr duration longest_own_time = 1s;
// Writes that hang on a sink or a topic must not stop the owner's other lanes for good.
constexpr duration longest_wait_for_writes = 5s;
constexpr duration own_time_after_that = 25s;

}  // namespace

void lock_owner::on(lock_wanted request, turn& t) {
  if (watched_.insert(request.partition).second) t.watch(request.partition.id);
  line_.push_back(request.partition);
}

void lock_owner::on(lock_returned /*unused*/, turn& t) {
  holder_ = {};
  own_until_ = t.now + std::min(t.now - lent_at_, longest_own_time);
}

bool lock_owner::forget(partition_address borrower) {
  watched_.erase(borrower);
  std::erase(line_, borrower);
  writes_awaited_since_ = never;
  if (holder_ != borrower) return false;
  holder_ = {};
  return true;
}

void lock_owner::advance(const lock_activity& now, turn& t) {
  const time_point since = std::exchange(writes_awaited_since_, never);
  if (holder_ || line_.empty() || now.is_running || (now.has_work && t.now < own_until_)) return;
  if (!now.has_writes) {
    holder_ = line_.front();
    line_.pop_front();
    lent_at_ = t.now;
    t.send(holder_, lock_granted{});
  } else if (since != never && t.now - since >= longest_wait_for_writes) {
    own_until_ = t.now + own_time_after_that;
  } else {
    writes_awaited_since_ = std::min(since, t.now);
  }
}

void lock_borrower::ask(turn& t) {
  if (phase_ != phase::idle) return;
  phase_ = phase::asking;
  t.send(owner_, lock_wanted{{t.self}});
}

void lock_borrower::on(lock_granted /*unused*/, turn& t) {
  phase_ = phase::holding;
  until_ = t.now + longest_wait_for_handler;
}

void lock_borrower::note_start(time_point now) { until_ = std::min(until_, now + borrowed_time); }

void lock_borrower::advance(const lock_activity& now, turn& t) {
  if (phase_ != phase::holding || now.is_running || now.has_writes || (now.has_work && t.now < until_)) return;
  phase_ = phase::idle;
  t.send(owner_, lock_returned{});
}

}  // namespace troupe::core

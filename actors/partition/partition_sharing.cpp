// How a partition shares its state or its handler with its retry partitions, or they with it.
#include <fmt/core.h>

#include "actors/partition/partition.hpp"
#include "core/attempt/identity.hpp"

namespace troupe::core {

void partition::on(lock_wanted request, turn& t) { lock_.on(request, t); }

void partition::on(lock_granted grant, turn& t) { borrowed_lock_->on(grant, t); }

void partition::on(lock_returned news, turn& t) { lock_.on(news, t); }

// Only the changelog or the store can tell whether that partition's last step has committed.
void partition::on_exit(const actor_exited& gone, turn& /*t*/) {
  if (lock_.forget({gone.who}) && environment_->state && phase_ == phase::running) {
    pending_->spoil("a replay that shares its state has gone back");
  }
}

bool partition::holds_lock(time_point now) const {
  return borrowed_lock_ ? borrowed_lock_->lets_start(now) : lock_.lets_start(now);
}

bool partition::must_pass_lock(time_point now) {
  if (!borrowed_lock_) return !lock_.lets_start(now);
  return !borrowed_lock_->lets_start(now) || !has_work(now);
}

// One that rewinds keeps the lock until its exit, which tells the other to load the state again.
void partition::advance_lock(turn& t) {
  if (rewinding_ || (!borrowed_lock_ && (!lock_.is_wanted() || phase_ != phase::running))) return;
  const lock_activity now{has_work(t.now), running_ > 0, pending_ && pending_->has_unstored_writes()};
  borrowed_lock_ ? borrowed_lock_->advance(now, t) : lock_.advance(now, t);
}

// A copy runs only on the state that lacks it.
std::optional<partition::condemned> partition::refusal_of(const record_data& copy, slot which) const {
  const std::optional<retry_info> info = borrowed_lock_ ? read_retry_info(copy) : std::nullopt;
  if (!info) return std::nullopt;
  if (info->source.partition != source_->partition) {
    const std::string text =
        fmt::format("its copy is in {}, which has the state and the handler of another partition; replay it again",
                    to_string(*source_));
    return condemned{which, {"troupe::misplaced", text}, 0};
  }
  if (!route_.has_state() || state_id_of(record{copy}).value_or(state_id_) == state_id_) return std::nullopt;
  const char* text = "the state was started afresh after this record had failed, and may have counted it since";
  return condemned{which, {"troupe::outdated", text}, 0, std::nullopt, true};
}

}  // namespace troupe::core

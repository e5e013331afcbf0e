#include "consumer/monitor.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/attempt/attempt.hpp"

namespace troupe::runtime {

using clock = std::chrono::steady_clock;

monitor::monitor(std::shared_ptr<observe::log_writer> log, std::shared_ptr<observe::status_store> statuses,
                 observer_table observers, std::chrono::milliseconds shutdown_timeout)
    : log_{std::move(log)},
      statuses_{std::move(statuses)},
      observers_{std::make_shared<const observer_table>(std::move(observers))},
      shutdown_timeout_{shutdown_timeout} {}

void monitor::take(core::monitor_message message) {
  std::visit(core::overloaded{
                 [this](core::log_line& line) { log_->write(line); },
                 [this](core::ownership_changed& change) { notify(std::move(change)); },
                 [this](core::consumer_ended& how) { end(how); },
                 [this](core::status_update& item) { statuses_->update(std::move(item), observe::moment::now()); }},
             static_cast<core::monitor_message::variant&>(message));
}

snapshot monitor::snapshot() {
  watch_lag();
  return statuses_->read(clock::now());
}

// Once the consumer stops, a request that is still out could only delay its end.
std::vector<topic_partition> monitor::watched_partitions() const {
  const std::lock_guard lock{mutex_};
  return lag_is_watched_ && deadline_ == core::never ? statuses_->partitions() : std::vector<topic_partition>{};
}

void monitor::notify(core::ownership_changed change) {
  observer_thread_.post([log = log_, observers = observers_, change = std::move(change)] {
    for (auto [each, last] = observers->equal_range(change.how); each != last; ++each) {
      try {
        each->second(change.partitions);
      } catch (...) {
        log->write({log_level::error, "an observer threw " + core::judge_exception({}, false).why.describe()});
      }
    }
  });
}

void monitor::end(const core::consumer_ended& how) {
  log_->write(how.failure ? core::log_line{log_level::error, "stopped with a failure: " + *how.failure}
                          : core::log_line{log_level::info, "stopped"});
  statuses_->end(how.failure.has_value());
  const std::lock_guard lock{mutex_};
  if (how.failure) failure_ = log_->clean(*how.failure);
  actors_ended_ = true;
  if (deadline_ == core::never) deadline_ = clock::now() + shutdown_timeout_ / 10;
  changed_.notify_all();
}

std::optional<std::string> monitor::failure() const {
  const std::lock_guard lock{mutex_};
  return failure_;
}

// The last fiftieth is for the log, and for the process to end.
void monitor::begin_shutdown() {
  statuses_->begin_shutdown(clock::now());
  const std::lock_guard lock{mutex_};
  deadline_ = std::min(deadline_, clock::now() + shutdown_timeout_ * 49 / 50);
  changed_.notify_all();
}

void monitor::await_actors() {
  std::unique_lock lock{mutex_};
  changed_.wait(lock, [this] { return actors_ended_; });
}

void monitor::finish() {
  observer_thread_.drain();
  const std::lock_guard lock{mutex_};
  finished_ = true;
  changed_.notify_all();
}

void monitor::await_end() {
  std::unique_lock lock{mutex_};
  while (!finished_ && clock::now() < deadline_) changed_.wait_until(lock, core::time_point{deadline_});
  if (!actors_ended_ && !std::exchange(finished_, true)) {
    failure_ = "the time to stop is up, and Troupe's actors have not ended, so the next owner repeats records";
    log_->write({log_level::error, *failure_});
  } else if (!std::exchange(finished_, true)) {
    log_->write({log_level::warning,
                 "the time to stop is up, and the brokers or an observer have not answered; "
                 "the group may keep this member until its session times out"});
  }
  const core::time_point last_moment = deadline_ + shutdown_timeout_ / 100;
  lock.unlock();
  log_->flush(last_moment);
}

}  // namespace troupe::runtime

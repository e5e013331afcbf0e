// Runs actors on one thread, in virtual time.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <random>
#include <vector>

#include "core/actor/actor.hpp"
#include "core/messages/ports.hpp"

namespace troupe::testing {

/// Gives CAF's guarantees and no more: each mailbox is in order, and with a seed the actors take turns at random.
class virtual_scheduler : private detail::pinned {
 public:
  /// May call `run_until` itself, which is how a call takes time.
  using port = std::function<void(const core::message&)>;

  explicit virtual_scheduler(std::optional<std::uint64_t> seed);

  [[nodiscard]] core::time_point now() const { return now_; }
  /// The time of day, which moves with `now`.
  [[nodiscard]] core::wall_time wall_time() const { return wall_time_at(now_); }
  [[nodiscard]] static core::wall_time wall_time_at(core::time_point time) {
    return first_day + time.time_since_epoch();
  }
  /// These two may outlive the scheduler.
  [[nodiscard]] std::function<core::wall_time()> clock() const;
  [[nodiscard]] core::message_sender message_sender();

  void open_port(core::actor_id at, port serve) { ports_[at] = std::move(serve); }
  void start(core::actor_id id, std::unique_ptr<core::actor> part, core::actor_id parent = core::actor_id::nobody);
  /// Runs `action` at `time`, unless `clear` comes first.
  void schedule(core::time_point time, std::function<void()> action) { agenda_.emplace(time, std::move(action)); }

  /// Runs until `done` holds with no message left, and then returns true; or until the time is `limit`.
  bool run_until(core::time_point limit, const std::function<bool()>& done);

  /// The parts of `run_until`, for a caller that keeps several schedulers on one clock.
  [[nodiscard]] bool has_mail() const { return !turns_.empty(); }
  [[nodiscard]] bool has_agenda() const { return !agenda_.empty(); }
  /// Gives one actor or port one message. There must be one.
  void serve_one();
  [[nodiscard]] core::time_point next_wake() const;
  /// Moves the clock to `time`, and sets off the alarms and actions that are due.
  void wake_at(core::time_point time);

  /// Ends an actor as a fault in it would.
  void inject_fault(core::actor_id victim);
  /// Forgets every actor and message.
  void clear();
  [[nodiscard]] std::vector<core::actor_id> actors() const;
  [[nodiscard]] bool has_actor(core::actor_id id) const { return actors_.contains(id); }

 private:
  static constexpr std::chrono::sys_days first_day{std::chrono::year{2026} / 1 / 1};

  struct actor {
    std::unique_ptr<core::actor> part;
    std::vector<core::actor_id> watchers{};
  };

  void deliver(core::actor_id to, core::event what);
  void carry_out(core::turn& t);

  core::time_point now_{std::chrono::hours{1}};
  std::optional<std::mt19937_64> shuffle_;
  core::id_source ids_;
  std::map<core::actor_id, actor> actors_;
  std::map<core::actor_id, port> ports_;
  std::map<core::actor_id, std::deque<core::event>> mailboxes_;
  std::deque<core::actor_id> turns_;  // One for each message.
  std::multimap<core::time_point, std::function<void()>> agenda_;
  std::shared_ptr<virtual_scheduler*> self_ =
      std::make_shared<virtual_scheduler*>(this);  // Last, so that it expires first.
};

}  // namespace troupe::testing

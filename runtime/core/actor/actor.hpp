// What an actor decides, apart from how it is run. CAF runs actors in a consumer; the test kit runs the same ones.
#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <troupe/detail/pinned.hpp>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "core/base/time.hpp"

namespace troupe::core {

/// Names an actor, or a port to the world outside the actors.
enum class actor_id : std::uint64_t { nobody = 0 };

/// An actor that takes `Message`s. A message to one that has exited is dropped.
template <class Message>
struct address {
  actor_id id = actor_id::nobody;

  explicit operator bool() const noexcept { return id != actor_id::nobody; }
  friend auto operator<=>(const address&, const address&) = default;
};

/// Why an actor exited, which tells its supervisor what to do.
enum class exit_kind : std::uint8_t {
  stopped,    ///< It was told to.
  charged,    ///< A record or an item paid for the crash: restart it at once, for free.
  waiting,    ///< It cannot start while a dependency is down: restart it after a backoff, for free.
  failed,     ///< Nothing explains it: apply the strategy and spend the budget.
  escalated,  ///< The supervisor must fail too.
};

/// An exit and its chain of causes.
struct exit_reason {
  exit_kind kind = exit_kind::stopped;
  std::string why{};
};

/// An actor's first event.
struct started {
  actor_id parent;
};

/// The time that `next_wake` named has come.
struct alarm {};

/// Tells an actor to exit by `deadline`.
struct stop_order {
  time_point deadline;
  bool for_good = false;  ///< The whole consumer is ending, so no restart follows.
};

/// A child has started and can work.
struct actor_ready {
  actor_id who;
};

/// A child or a watched actor is gone.
struct actor_exited {
  actor_id who;
  exit_reason reason;
};

/// A message of the type that the receiver's address names.
struct message {
  std::shared_ptr<void> content;

  template <class Message>
  [[nodiscard]] static message of(Message message) {
    return {std::make_shared<Message>(std::move(message))};
  }

  template <class Message>
  [[nodiscard]] Message& as() const {
    return *static_cast<Message*>(content.get());
  }
};

/// Everything that can happen to an actor.
using event = std::variant<started, alarm, stop_order, actor_ready, actor_exited, message>;

class actor;

/// Hands out ids that no actor has had.
class id_source {
 public:
  /// The first of `count` in a row.
  [[nodiscard]] actor_id next(std::uint64_t count = 1) { return actor_id{next_.fetch_add(count)}; }

 private:
  std::atomic<std::uint64_t> next_{std::uint64_t{1} << 32U};  // Lower ones are the fixed addresses.
};

/// One step of one actor: what it may know, and the list of what it decided.
class turn {
 public:
  /// Put `what` into a mailbox.
  struct delivery {
    actor_id to;
    event what;
  };
  /// Start a child.
  struct spawn_request {
    actor_id id;
    std::unique_ptr<actor> part;
  };
  /// Send this actor `actor_exited` when `target` exits, or at once if it has.
  struct watch_request {
    actor_id target;
  };
  /// End this actor. Always the last action.
  struct exit_request {
    exit_reason reason;
  };
  using action = std::variant<delivery, spawn_request, watch_request, exit_request>;

  turn(actor_id actor, time_point time, wall_time time_of_day, id_source& ids)
      : self{actor}, now{time}, wall{time_of_day}, ids_{ids} {}

  template <class Message>
  void send(address<Message> to, std::type_identity_t<Message> message) {
    signal(to.id, message::of(std::move(message)));
  }
  void signal(actor_id to, event what) { actions.emplace_back(delivery{to, std::move(what)}); }
  void watch(actor_id target) { actions.emplace_back(watch_request{target}); }
  [[nodiscard]] actor_id fresh_id() { return ids_.next(); }
  /// The first of `count` numbers in a row, which are above all earlier ones.
  [[nodiscard]] std::uint64_t fresh_numbers(std::uint64_t count) {
    return static_cast<std::uint64_t>(ids_.next(count));
  }
  /// A number for jitter. It follows from the actor and the time, so a simulation repeats exactly.
  [[nodiscard]] std::uint64_t chance();

  const actor_id self;
  const time_point now;
  const wall_time wall;
  std::vector<action> actions;  ///< To be carried out in order.

 private:
  id_source& ids_;
  std::uint64_t draws_ = 0;
};

/// A state machine with no thread, clock or I/O.
class actor : public detail::pinned {
 public:
  /// Takes one event. An exception in the actor becomes a failed exit.
  void step(event what, turn& t);
  /// Ends the actor, and tells its remaining children to stop at once.
  void exit(exit_reason reason, turn& t);
  /// Ends the actor with a failure, for the exception that is being handled.
  void exit_for_exception(turn& t);
  /// When the actor wants an `alarm`. An early one is harmless.
  [[nodiscard]] virtual time_point next_wake() const { return never; }

 protected:
  /// By default the actor is ready at once.
  virtual void on_start(turn& t) { announce_ready(t); }
  /// By default the actor exits at once.
  virtual void on_stop(const stop_order& /*order*/, turn& t) { exit({}, t); }
  virtual void on_ready(actor_id /*child*/, turn& /*t*/) {}
  virtual void on_exit(const actor_exited& /*gone*/, turn& /*t*/) {}
  virtual void on_message(const message& mail, turn& t) = 0;
  /// Runs before the actor exits, even for a fault. It must not throw.
  virtual void on_end(turn& /*t*/) {}
  /// Runs after every event, and does whatever the new state and the time allow.
  virtual void advance(turn& /*t*/) {}

  /// Why the actor exits. For `on_end`.
  [[nodiscard]] const exit_reason& reason_for_exit() const { return *exit_reason_; }
  /// Starts and watches a child.
  void spawn(actor_id id, std::unique_ptr<actor> part, turn& t);
  void announce_ready(turn& t) const { t.signal(parent_, actor_ready{t.self}); }

 private:
  actor_id parent_ = actor_id::nobody;
  std::set<actor_id> children_;
  std::optional<exit_reason> exit_reason_;
};

/// Passes the alternative that `mail` holds to `handle`, as an rvalue.
template <class Message, class Handler>
void open(const message& mail, Handler handle) {
  std::visit(handle, std::move(static_cast<typename Message::variant&>(mail.as<Message>())));
}

/// Makes one visitor of several lambdas.
template <class... Cases>
struct overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
overloaded(Cases...) -> overloaded<Cases...>;

}  // namespace troupe::core

#include "caf/caf_scheduler.hpp"

#include <algorithm>
#include <atomic>
#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/logger.hpp>
#include <caf/send.hpp>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <utility>

#include "workers/thread_name.hpp"

namespace troupe::runtime {

// The one type of message that CAF carries. It never leaves the process.
struct envelope {
  core::event content;
};

}  // namespace troupe::runtime

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::runtime::envelope)

namespace troupe::runtime {
namespace {

using clock = std::chrono::steady_clock;

// CAF 0.17 cannot cancel a timer, so none is set far ahead: it would outlast its actor by as long.
constexpr core::duration longest_timer = std::chrono::seconds{5};

// CAF leaves a reference to its logger on a thread that makes a system or spawns, and the system's end waits for it.
void detach_this_thread() { CAF_SET_LOGGER_SYS(nullptr); }

// The living actors, by id. Holding their handles also keeps CAF from ending them as unreachable.
class directory : public std::enable_shared_from_this<directory> {
 public:
  // No other thread can reach the actor before it has `started`.
  void add(core::actor_id id, const caf::actor& handle, core::actor_id parent) {
    const entry added{handle, std::make_shared<core::exit_reason>()};
    if (parent != core::actor_id::nobody) tell_exit(added, id, parent);
    const std::lock_guard lock{mutex_};
    entries_[id] = added;
    caf::anon_send(handle, envelope{core::started{parent}});
  }

  // Call it before the actor quits, so that its id is free by the time its supervisor hears.
  void remove(core::actor_id id, core::exit_reason reason) {
    const std::lock_guard lock{mutex_};
    *entries_.extract(id).mapped().reason = std::move(reason);
  }

  // Holds the lock while it sends, so that the actor system cannot end meanwhile.
  void deliver(core::actor_id to, core::event what) {
    const std::lock_guard lock{mutex_};
    if (const auto found = entries_.find(to); found != entries_.end())
      caf::anon_send(found->second.handle, envelope{std::move(what)});
  }

  void monitor(core::actor_id target, core::actor_id watcher) {
    std::unique_lock lock{mutex_};
    const auto found = entries_.find(target);
    const entry watched = found == entries_.end() ? entry{} : found->second;
    lock.unlock();
    watched.handle ? tell_exit(watched, target, watcher) : deliver(watcher, core::actor_exited{target, {}});
  }

 private:
  struct entry {
    caf::actor handle;
    std::shared_ptr<core::exit_reason> reason;
  };

  void tell_exit(const entry& watched, core::actor_id target, core::actor_id watcher) {
    watched.handle->attach_functor([self = shared_from_this(), target, watcher, reason = watched.reason] {
      self->deliver(watcher, core::actor_exited{target, *reason});
    });
  }

  std::mutex mutex_;
  std::unordered_map<core::actor_id, entry> entries_;
};

// Each second, a scheduler's threads wait for each other's steps. So an actor that is stuck stops them all, as it would
// a single thread, and the liveness probe sees that.
class step_barrier {
 public:
  // The step lasts as long as the lock.
  [[nodiscard]] std::shared_lock<std::shared_mutex> begin_step() {
    if (clock::now() >= next_.load()) {
      const std::unique_lock alone{steps_};
      next_ = clock::now() + std::chrono::seconds{1};
    }
    return std::shared_lock{steps_};
  }

 private:
  std::shared_mutex steps_;
  std::atomic<core::time_point> next_{};
};

// What all the actors of one scheduler share.
struct shared_state {
  std::shared_ptr<directory> actors = std::make_shared<directory>();
  std::map<core::actor_id, caf_scheduler::port> ports;
  core::id_source ids;
  step_barrier barrier;
};

class caf_actor final : public caf::event_based_actor {
 public:
  caf_actor(caf::actor_config& config, shared_state* shared, core::actor_id id, std::shared_ptr<core::actor> part)
      : caf::event_based_actor{config}, shared_{*shared}, id_{id}, actor_{std::move(part)} {}

  static void start(caf::actor_system& system, shared_state& shared, core::actor_id id,
                    std::unique_ptr<core::actor> part, core::actor_id parent) {
    shared.actors->add(id, system.spawn<caf_actor>(&shared, id, std::shared_ptr{std::move(part)}), parent);
  }

  caf::behavior make_behavior() override {
    return {[this](envelope& mail) {
      const auto step = shared_.barrier.begin_step();
      take(std::move(mail.content));
    }};
  }

 private:
  void take(core::event what) {
    if (thread_local bool is_named = false; !std::exchange(is_named, true)) workers::name_this_thread("troupe-actors");
    if (!actor_) return;
    core::turn t{id_, clock::now(), std::chrono::system_clock::now(), shared_.ids};
    if (std::holds_alternative<core::alarm>(what) && t.now >= timer_) timer_ = core::never;
    actor_->step(std::move(what), t);
    // A port or a spawn may throw. The rest still happens, and then the exit that this adds.
    for (std::size_t next = 0; next < t.actions.size(); ++next) {
      try {
        std::visit([this](auto& action) { carry_out(action); }, t.actions[next]);
      } catch (...) {
        if (actor_) actor_->exit_for_exception(t);
      }
    }
    if (actor_) set_timer(t.now);
  }

  void carry_out(core::turn::delivery& mail) {
    const auto port = shared_.ports.find(mail.to);
    if (port == shared_.ports.end()) return shared_.actors->deliver(mail.to, std::move(mail.what));
    port->second(std::get<core::message>(mail.what));
  }

  void carry_out(core::turn::spawn_request& child) { start(system(), shared_, child.id, std::move(child.part), id_); }
  void carry_out(const core::turn::watch_request& watch) const { shared_.actors->monitor(watch.target, id_); }

  void carry_out(core::turn::exit_request& end) {
    actor_.reset();
    shared_.actors->remove(id_, std::move(end.reason));
    quit();
  }

  // A timer that is already set and comes sooner will do, so a busy actor sets few.
  void set_timer(core::time_point now) {
    const core::time_point wanted = actor_->next_wake();
    if (wanted >= timer_) return;
    timer_ = std::clamp(wanted, now, now + longest_timer);
    delayed_send(this, timer_ - now, envelope{core::alarm{}});
  }

  shared_state& shared_;
  core::actor_id id_;
  std::shared_ptr<core::actor> actor_;
  core::time_point timer_ = core::never;
};

struct scheduler_config : caf::actor_system_config {
  explicit scheduler_config(std::size_t threads) {
    set("scheduler.policy", caf::atom("sharing"));
    set("scheduler.max-threads", threads);
    set("scheduler.max-throughput", 64);  // An actor yields after so many messages.
  }
};

}  // namespace

struct caf_scheduler::state {
  explicit state(std::size_t threads) : config{threads} {}

  shared_state shared;
  scheduler_config config;
  caf::actor_system system{config};
};

caf_scheduler::caf_scheduler(std::size_t threads) : state_{std::make_unique<state>(threads)} { detach_this_thread(); }

caf_scheduler::~caf_scheduler() = default;

core::message_sender caf_scheduler::message_sender() const {
  return core::message_sender{
      [actors = state_->shared.actors](core::actor_id to, core::event what) { actors->deliver(to, std::move(what)); }};
}

void caf_scheduler::open(std::map<core::actor_id, port> ports, core::actor_id id, std::unique_ptr<core::actor> first) {
  state_->shared.ports = std::move(ports);
  caf_actor::start(state_->system, state_->shared, id, std::move(first), core::actor_id::nobody);
  detach_this_thread();
}

}  // namespace troupe::runtime

#include "caf/stage.hpp"

#include <algorithm>
#include <mutex>
#include <unordered_map>

#include "caf/caf.hpp"

namespace troupe::actors {
namespace {

using clock = std::chrono::steady_clock;

// CAF 0.17 cannot cancel a timer, so none is set far ahead: it would outlast its actor by as long.
constexpr core::duration longest_timer = std::chrono::seconds{5};

// The living actors, by id. Holding their handles also keeps CAF from ending them as unreachable.
class directory : public std::enable_shared_from_this<directory> {
 public:
  void add(core::actor_id id, caf::actor handle) {
    const std::lock_guard lock{mutex_};
    entries_[id] = {std::move(handle), std::make_shared<core::exit_reason>()};
  }

  // Call it before the actor quits, so that its id is free by the time its supervisor hears.
  void remove(core::actor_id id, core::exit_reason reason) {
    const std::lock_guard lock{mutex_};
    *entries_.extract(id).mapped().reason = std::move(reason);
  }

  // Holds the lock while it sends, so that the actor system cannot end meanwhile.
  void deliver(core::actor_id to, core::event what) {
    const std::lock_guard lock{mutex_};
    if (const auto found = entries_.find(to); found != entries_.end()) send_to(found->second.handle, {std::move(what)});
  }

  void monitor(core::actor_id target, core::actor_id watcher) {
    std::unique_lock lock{mutex_};
    const auto found = entries_.find(target);
    const entry watched = found == entries_.end() ? entry{} : found->second;
    lock.unlock();
    if (!watched.handle) return deliver(watcher, core::actor_exited{target, {}});
    watched.handle->attach_functor([self = shared_from_this(), target, watcher, reason = watched.reason] {
      self->deliver(watcher, core::actor_exited{target, *reason});
    });
  }

 private:
  struct entry {
    caf::actor handle;
    std::shared_ptr<core::exit_reason> reason;
  };

  std::mutex mutex_;
  std::unordered_map<core::actor_id, entry> entries_;
};

// What all the actors of one stage share.
struct company {
  std::shared_ptr<directory> actors = std::make_shared<directory>();
  std::map<core::actor_id, stage::port> ports;
  core::id_source ids;
};

class role_actor final : public caf::event_based_actor {
 public:
  role_actor(caf::actor_config& config, company* others, core::actor_id id, std::shared_ptr<core::role> part)
      : caf::event_based_actor{config}, others_{*others}, id_{id}, role_{std::move(part)} {}

  static void start(caf::actor_system& system, company& others, core::actor_id id, std::unique_ptr<core::role> part,
                    core::actor_id parent) {
    others.actors->add(id, system.spawn<role_actor>(&others, id, std::shared_ptr{std::move(part)}));
    if (parent != core::actor_id::nobody) others.actors->monitor(id, parent);
    others.actors->deliver(id, core::started{parent});
  }

  caf::behavior make_behavior() override {
    return {[this](envelope& mail) { take(std::move(mail.content)); }};
  }

 private:
  void take(core::event what) {
    if (!role_) return;
    core::turn t{id_, clock::now(), std::chrono::system_clock::now(), others_.ids};
    if (std::holds_alternative<core::alarm>(what) && t.now >= timer_) timer_ = core::never;
    role_->step(std::move(what), t);
    // A port or a spawn may throw. The rest still happens, and then the exit that this adds.
    for (std::size_t next = 0; next < t.actions.size(); ++next) {
      try {
        std::visit([this](auto& action) { carry_out(action); }, t.actions[next]);
      } catch (...) {
        if (role_) role_->exit_for_exception(t);
      }
    }
    if (role_) set_timer(t.now);
  }

  void carry_out(core::turn::delivery& mail) {
    const auto port = others_.ports.find(mail.to);
    if (port == others_.ports.end()) return others_.actors->deliver(mail.to, std::move(mail.what));
    port->second(std::get<core::letter>(mail.what));
  }

  void carry_out(core::turn::birth& child) { start(system(), others_, child.id, std::move(child.part), id_); }
  void carry_out(const core::turn::vigil& watch) const { others_.actors->monitor(watch.target, id_); }

  void carry_out(core::turn::ending& end) {
    role_.reset();
    others_.actors->remove(id_, std::move(end.reason));
    quit();
  }

  // A timer that is already set and comes sooner will do, so a busy actor sets few.
  void set_timer(core::time_point now) {
    const core::time_point wanted = role_->next_wake();
    if (wanted >= timer_) return;
    timer_ = std::clamp(wanted, now, now + longest_timer);
    send_later(*this, timer_ - now, {core::alarm{}});
  }

  company& others_;
  core::actor_id id_;
  std::shared_ptr<core::role> role_;
  core::time_point timer_ = core::never;
};

struct one_thread_config : caf::actor_system_config {
  one_thread_config() { configure(*this, 1, 64); }
};

}  // namespace

struct stage::state {
  company cast;
  one_thread_config config;
  caf::actor_system system{config};
};

stage::stage() : state_{std::make_unique<state>()} { detach_this_thread(); }

stage::~stage() = default;

core::post_office stage::post_office() const {
  return core::post_office{
      [actors = state_->cast.actors](core::actor_id to, core::event what) { actors->deliver(to, std::move(what)); }};
}

void stage::open(std::map<core::actor_id, port> ports, core::actor_id id, std::unique_ptr<core::role> first) {
  state_->cast.ports = std::move(ports);
  role_actor::start(state_->system, state_->cast, id, std::move(first), core::actor_id::nobody);
  detach_this_thread();
}

}  // namespace troupe::actors

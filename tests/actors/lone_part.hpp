// For the tests of one part of an actor, with no other actor around it.
#pragma once

#include <chrono>
#include <memory>
#include <troupe/troupe.hpp>
#include <utility>
#include <variant>
#include <vector>

#include "core/plan/plan.hpp"
#include "support/catch.hpp"

namespace troupe::test {

using namespace std::chrono_literals;

/// Gives a part its turns, and keeps what it sends.
class lone_part : public supervision_tree {
 public:
  static constexpr core::time_point start{1h};

  lone_part() : supervision_tree{"app", one_for_one()} {}

  /// That of the routes declared so far.
  core::plan_ptr plan(const core::tuning& limits = {}) {
    auto made = std::make_shared<core::consumer_plan>(core::consumer_plan{"test", limits, nullptr});
    REQUIRE(core::make_plan(*this, *made).empty());
    made->actors =
        core::message_sender{[this](core::actor_id to, core::event what) { turn_->signal(to, std::move(what)); }};
    return made;
  }

  /// A new turn, so long after the start. What was sent before is forgotten.
  core::turn& at(core::duration time) {
    return turn_.emplace(core::actor_id{1'000}, start + time, core::wall_time{}, ids_);
  }

  /// The messages of one kind that this turn has sent to `to`.
  template <class Kind, class Message>
  [[nodiscard]] std::vector<Kind> sent(core::address<Message> to) const {
    std::vector<Kind> found;
    for (const core::turn::action& each : turn_->actions) {
      const auto& [receiver, what] = std::get<core::turn::delivery>(each);
      if (receiver != to.id) continue;
      const typename Message::variant& message = std::get<core::message>(what).template as<Message>();
      if (std::holds_alternative<Kind>(message)) found.push_back(std::get<Kind>(message));
    }
    return found;
  }

 private:
  core::id_source ids_;
  std::optional<core::turn> turn_{std::in_place, core::actor_id{1'000}, start, core::wall_time{}, ids_};
};

}  // namespace troupe::test

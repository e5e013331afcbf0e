// Owns a handler or a sink of the user's, behind an interface that hides its type. Not part of the API.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stop_token>
#include <troupe/completion.hpp>
#include <troupe/context.hpp>
#include <troupe/detail/pinned.hpp>
#include <troupe/outcome.hpp>
#include <troupe/record.hpp>
#include <troupe/spawn.hpp>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

namespace troupe::detail {

/// How a route calls its handler.
enum class call_kind : std::uint8_t { single, async, batch };

/// Says which records of a call may run, and takes their outcomes.
class claims : public pinned {
 public:
  /// The index of the next record to run; nothing once there is none.
  virtual std::optional<std::size_t> claim() = 0;
  /// Ends the attempts claimed since the last call. `answer` is null if the user's function returns nothing.
  virtual void settle(const outcome* answer) = 0;
};

/// A batch is all that was claimed and not withdrawn.
class batch_claims : public claims {
 public:
  /// The record just claimed does not decode. Call it in the `catch` block.
  virtual void withdraw() = 0;
};

/// One object of the user's.
class instance : public pinned {
 public:
  /// `served` is null unless the actor belongs to one partition.
  virtual void start(const topic_partition* served) = 0;
  virtual void stop() = 0;
};

/// An instance that takes records one by one. `ctx` belongs to the record last claimed.
class single_instance : public instance {
 public:
  virtual void invoke(std::span<const record> records, claims& results, context& ctx) = 0;
};

/// An instance that starts work on a record, and finishes it later.
class async_instance : public instance {
 public:
  virtual void launch(const record& given, completion pending) = 0;
};

/// An instance that takes records together.
class batch_instance : public instance {
 public:
  virtual void invoke(std::span<const record> records, batch_claims& results, batch_context& ctx) = 0;
};

/// An instance that takes batches of items.
class sink_instance : public instance {
 public:
  /// Returns nothing if the user's function does.
  virtual std::optional<outcome> write(std::span<const std::shared_ptr<const void>> items, std::stop_token stop) = 0;
};

/// Builds an instance.
using instance_factory = std::function<std::unique_ptr<instance>()>;

template <class Result>
concept answer = std::is_void_v<Result> || std::same_as<std::remove_cvref_t<Result>, outcome>;

/// Whether `Function` takes `Input`, with or without `Extra`, and returns an outcome or nothing.
template <class Function, class Input, class Extra>
concept answers = answer<std::invoke_result_t<Function&, Input, Extra>> ||
    (!std::invocable<Function&, Input, Extra> && answer<std::invoke_result_t<Function&, Input>>);

template <class Actor>
concept starts_with_partition = requires(Actor& actor, const topic_partition& served) {
  { actor.on_start(served) } -> std::same_as<void>;
};

template <class Actor>
concept starts_plainly = std::is_void_v<decltype(std::declval<Actor&>().on_start())>;

template <class Actor>
concept stops_plainly = std::is_void_v<decltype(std::declval<Actor&>().on_stop())>;

/// Beside an actor's own member of the same name, however it is declared, one of these is ambiguous.
struct hook_names {
  int on_start;
  int on_stop;
};

template <class Actor>
struct beside_hook_names : std::conditional_t<std::is_class_v<Actor> && !std::is_final_v<Actor>, Actor, std::monostate>,
                           hook_names {};

/// Whether every member named as a hook can be called as one. Otherwise it would silently never run.
template <class Actor>
concept hooks_fit = (starts_plainly<Actor> || starts_with_partition<Actor> ||
                     (
                         requires { &beside_hook_names<Actor>::on_start; } && !requires { &Actor::on_start; })) &&
                    (stops_plainly<Actor> ||
                     (
                         requires { &beside_hook_names<Actor>::on_stop; } && !requires { &Actor::on_stop; }));

/// An actor's `handle` member as a function.
template <class Actor>
struct handle_member {
  Actor& actor;

  template <class... Args, class Dependent = Actor>
  auto operator()(Args&&... args) const -> decltype(std::declval<Dependent&>().handle(std::forward<Args>(args)...)) {
    return actor.handle(std::forward<Args>(args)...);
  }
};

/// An actor's `write` member as a function.
template <class Actor>
struct write_member {
  Actor& actor;

  template <class... Args, class Dependent = Actor>
  auto operator()(Args&&... args) const -> decltype(std::declval<Dependent&>().write(std::forward<Args>(args)...)) {
    return actor.write(std::forward<Args>(args)...);
  }
};

/// What the user passed for a handler or a sink: here a function, which is copied once per actor.
template <class Function, template <class> class Member>
struct source {
  using actor = Function;
  using entry = Function&;

  static spawner<actor> to_spawner(Function function) { return spawn<Function>(std::move(function)); }
};

/// Here the result of `spawn`, whose instances are called through `Member`.
template <class Actor, template <class> class Member>
struct source<spawner<Actor>, Member> {
  using actor = Actor;
  using entry = Member<Actor>;

  static spawner<actor> to_spawner(spawner<Actor> given) { return given; }
};

/// Calls `function`, with `extra` if it takes it.
template <class Function, class Input, class Extra>
decltype(auto) call_with(Function& function, Input&& input, Extra& extra) {
  if constexpr (std::invocable<Function&, Input, Extra&>) {
    return function(std::forward<Input>(input), extra);
  } else {
    return function(std::forward<Input>(input));
  }
}

/// Owns the user's object and runs whichever hooks it has.
template <class Base, class Actor>
class hooked : public Base {
  static_assert(hooks_fit<Actor>,
                "hooks are public and return void: on_start(), on_start(const troupe::topic_partition&) and on_stop()");

 public:
  explicit hooked(std::unique_ptr<Actor> actor) : actor_{std::move(actor)} {}

  void start([[maybe_unused]] const topic_partition* served) final {
    if constexpr (starts_with_partition<Actor>) {
      if (served != nullptr) return actor_->on_start(*served);
    }
    if constexpr (starts_plainly<Actor>) actor_->on_start();
  }

  void stop() final {
    if constexpr (stops_plainly<Actor>) actor_->on_stop();
  }

 protected:
  Actor& actor() { return *actor_; }

 private:
  std::unique_ptr<Actor> actor_;
};

/// Gives the sink a copy of the items, so that they can be written again after a call that never returns.
template <class Source, class Item>
class sink_adapter final : public hooked<sink_instance, typename Source::actor> {
 public:
  using hooked<sink_instance, typename Source::actor>::hooked;

  std::optional<outcome> write(std::span<const std::shared_ptr<const void>> items, std::stop_token stop) override {
    std::vector<Item> copies;
    copies.reserve(items.size());
    for (const auto& item : items) copies.push_back(*static_cast<const Item*>(item.get()));
    const std::span<const Item> batch{copies};
    typename Source::entry entry{this->actor()};
    if constexpr (std::is_void_v<decltype(call_with(entry, batch, stop))>) {
      call_with(entry, batch, stop);
      return std::nullopt;
    } else {
      return call_with(entry, batch, stop);
    }
  }
};

/// A factory that wraps each new `Actor` in an `Adapter`, with a copy of `more`.
template <class Adapter, class Actor, class... More>
instance_factory adapt(spawner<Actor> actors, More... more) {
  return [build = std::move(actors.build), more...] { return std::make_unique<Adapter>(build(), more...); };
}

}  // namespace troupe::detail

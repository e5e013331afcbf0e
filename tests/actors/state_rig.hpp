// A consumer in virtual time that counts in state.
#pragma once

#include <map>

#include "actors/rig.hpp"

namespace troupe::test {

/// Where the state lives, and whether outputs go in transactions.
enum class mode : std::uint8_t { changelog, store_and_transactions, store };

inline mode any_mode() { return GENERATE(mode::changelog, mode::store_and_transactions, mode::store); }

/// Emits the key's new count, such as `a=3`.
inline void count(context& ctx) {
  const std::string next = std::to_string(std::stoi(ctx.state().get("count").value_or("0")) + 1);
  ctx.state().put("count", next);
  ctx.emit("out", ctx.record().key(), std::string{ctx.record().key()} + "=" + next);
}

/// A rig whose route has state.
struct state_rig : rig {
  explicit state_rig(mode how, std::optional<std::uint64_t> seed = std::nullopt)
      : rig{one_for_one(), seed}, home{how == mode::changelog ? state_home::changelog : state_home::store} {
    if (how != mode::store) use_transactions();
  }

  template <class Handler>
  void run(Handler handle, route_options options = {}) {
    options.state = disk.backend(home);
    route("in", std::move(handle), std::move(options));
  }
  void run_counter() {
    run([](const record&, context& ctx) { count(ctx); });
  }
  void feed(const strings& keys) {
    produce(keys);
    REQUIRE(settle());
    advance(1s);
  }

  state_home home;
};

/// The counts that each key's outputs show, in order. `repeats` drops those that go back.
inline std::map<std::string, std::vector<int>> counts_in(const rig& app, bool repeats) {
  std::map<std::string, std::vector<int>> seen;
  for (const output& each : app.cluster.records("out")) {
    std::vector<int>& own = seen[*each.key];
    const int value = std::stoi(each.value->substr(each.key->size() + 1));
    if (!repeats || own.empty() || value > own.back()) own.push_back(value);
  }
  return seen;
}

}  // namespace troupe::test

#include "actors/coordinator/state_loader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <variant>

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

constexpr backoff between_tries{50ms, 5s};

struct load_result : std::variant<loaded_state, failure> {
  using variant::variant;
};

}  // namespace

void state_loader::on_start(turn& t) { publish("its state is being loaded", t); }

void state_loader::on_message(const message& mail, turn& t) {
  const auto succeed = [&](loaded_state found) {
    t.send(registered::coordinator, state_loaded{t.self, load_.given.source, load_.committed, std::move(found)});
    exit({}, t);
  };
  const auto fail = [&](const failure& why) {
    failing_since_ = std::min(failing_since_, t.now);
    next_try_ = later(t.now, backoff_after(++failures_, between_tries, t.chance()));
    const std::string text =
        fmt::format("{}: cannot load its state, and keeps trying: {}", to_string(load_.given.source), why.describe());
    // The first try often meets the last actor's store, or a topic that is being created.
    if (failures_ > 2)
      t.send(ports::monitor, log_line{log_level::error, text, "loading " + to_string(load_.given.source)});
    publish(text, t);
  };
  open<load_result>(mail, overloaded{succeed, fail});
}

// Only Troupe's own code waits on this token, and none of it blocks in a callback.
void state_loader::on_end(turn& t) {
  stop_.request_stop();
  t.send(ports::monitor, partition_published{{t.self}, std::nullopt});
}

void state_loader::advance(turn& t) {
  if (t.now < next_try_) return;
  next_try_ = never;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(t.wall);
  t.send(ports::threads, job{[once = load_, now, stop = stop_.get_token(), self = address<load_result>{t.self}] {
           try {
             loaded_state found = once.run(now, stop);
             if (!stop.stop_requested()) once.plan->actors.send(self, std::move(found));
           } catch (...) {
             once.plan->actors.send(self, current_failure());
           }
           return attempt{};
         }});
}

void state_loader::publish(std::string why, turn& t) const {
  const partition_snapshot shown{
      .source = load_.given.source,
      .next_offset = load_.given.committed,
      .waiting_for = std::move(why),
      .loading = true,
      .route = load_.plan->routes[load_.given.route].name,
      .waits_on = wait_cause::loading,
      .blocked_for = std::chrono::floor<std::chrono::milliseconds>(t.now - std::min(failing_since_, t.now))};
  t.send(ports::monitor, partition_published{{t.self}, shown});
}

}  // namespace troupe::core

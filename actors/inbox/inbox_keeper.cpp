#include "actors/inbox/inbox_keeper.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <iterator>

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

constexpr duration chore_interval = 1s;
constexpr duration pruning_interval = 1min;
constexpr std::size_t most_remembered = 100'000;

}  // namespace

time_point inbox_keeper::next_wake() const {
  if (busy_ || stop_by_ != never) return stop_by_;
  return std::max(next_chore_, delivered_.empty() ? next_pruning_ : next_chore_);
}

void inbox_keeper::on_stop(const stop_order& order, turn& t) {
  stop_by_ = std::min({stop_by_, order.deadline, t.now + chore_interval});
}

void inbox_keeper::on_message(const message& mail, turn& t) {
  open<keeper_message>(mail, [&](auto message) { on(std::move(message), t); });
}

// Closing a connection may block.
void inbox_keeper::on_end(turn& t) {
  t.send(ports::threads, job{[last_hold = std::move(store_)] { return attempt{}; }});
}

void inbox_keeper::on(outboxes_delivered delivered, turn& /*t*/) {
  if (delivered_.size() < most_remembered) std::ranges::move(delivered.ids, std::back_inserter(delivered_));
}

void inbox_keeper::on(inbox_tidied tidied, turn& t) {
  busy_ = false;
  if (tidied.more_to_prune) next_pruning_ = next_chore_ = t.now;
  if (!tidied.error) return;
  const std::string text =
      fmt::format("{}: cannot tidy the inbox, and will try again: {}", route_.name, tidied.error->describe());
  t.send(ports::monitor, log_line{log_level::warning, text, "tidying " + route_.name});
  if (stop_by_ != never) stop_by_ = t.now;
  on(outboxes_delivered{std::move(tidied.left)}, t);
}

void inbox_keeper::advance(turn& t) {
  const bool stopping = stop_by_ != never;
  if (t.now >= stop_by_ || (stopping && !busy_ && delivered_.empty())) return exit({}, t);
  if (busy_ || (!stopping && t.now < next_wake())) return;

  const bool prunes = !stopping && t.now >= next_pruning_;
  if (prunes) next_pruning_ = t.now + pruning_interval;
  next_chore_ = t.now + chore_interval;
  busy_ = true;
  t.send(ports::threads, job{[plan = plan_, &route = route_, cell = store_, ids = std::exchange(delivered_, {}), prunes,
                              self = address<keeper_message>{t.self}] {
           inbox_tidied result;
           try {
             if (!*cell) *cell = route.options().inbox.open(route.scope);
             if (!*cell) throw std::logic_error{"inbox::open returned null; let it throw instead"};
             if (!ids.empty()) (*cell)->forget_outboxes(ids);
             result.more_to_prune = prunes && (*cell)->prune();
           } catch (...) {
             result = {false, current_failure(), ids};
             cell->reset();
           }
           plan->actors.send(self, std::move(result));
           return attempt{};
         }});
}

std::unique_ptr<actor> make_inbox_keeper(plan_ptr plan, const route_plan& route) {
  return std::make_unique<inbox_keeper>(std::move(plan), route);
}

}  // namespace troupe::core

#include "simulation/scenario.hpp"

#include <fmt/core.h>

#include <array>
#include <stdexcept>

namespace troupe::seeded {
namespace {

constexpr std::array orderings{ordering::key, ordering::key, ordering::key, ordering::partition, ordering::none};
constexpr std::array killer_counts{1, 1, 2, 3};
constexpr std::array<std::size_t, 5> quarantine_kills{1, 2, 2, 2, 3};
constexpr std::array strategies{strategy::one_for_one, strategy::one_for_all, strategy::rest_for_one};

// The user's supervisors never give up, so a consumer that ends by itself needs another explanation.
supervision draw_policy(dice& random) {
  return {random.pick(strategies), {.restarts = 100'000, .backoff = {1ms, 10ms}}};
}

errors error_rules() { return errors().on<std::logic_error>(directive::escalate); }

constexpr std::array kinds{detail::call_kind::single, detail::call_kind::single, detail::call_kind::async,
                           detail::call_kind::batch};

void draw_resilience(route_shape& route, dice& random) {
  route_options& options = route.options;
  route.kind = random.pick(kinds);
  if (route.kind == detail::call_kind::async) options.in_flight = random.between(1, 20);
  if (route.kind == detail::call_kind::batch) {
    options.batch = {random.between(1, 12), 1 + random.below(10'000), random.between(0ms, 30ms)};
  }
  if (options.scope == scope::shared && random.one_in(3)) options.retry_topics = {random.between(1ms, 300ms)};
  if (!options.retry_topics.empty() && random.one_in(2)) options.retry_topics.push_back(random.between(300ms, 2s));
  if (random.one_in(2))
    options.breaker = {.window = random.between(1, 4), .failing = 0.5, .patience = random.between(10ms, 2s)};
  if (random.one_in(6)) options.rate_limit = {static_cast<double>(random.between(100, 1'000)), random.between(0, 5)};
  if (random.one_in(6)) options.dead_letter_cap = {.records = 10'000};  // Never reached, but asked.
}

route_shape draw_basics(std::string topic, dice& random) {
  const bool own_actor = random.one_in(4);
  return {std::move(topic),
          random.between(1, 4),
          {.ordering = random.pick(orderings),
           .concurrency = own_actor ? 1 : random.between(1, 5),
           .deadline = random.between(400ms, 1s),
           .retry = {.attempts = random.between(1, 3), .backoff = {1ms, 50ms}},
           .on_error = error_rules(),
           .supervision = draw_policy(random),
           .on_exhausted = random.one_in(6) ? on_exhausted::hold_lane : on_exhausted::dead_letter,
           .on_unavailable = random.one_in(2) ? on_unavailable::back_off_lane : on_unavailable::back_off_route,
           .scope = own_actor ? scope::per_partition : scope::shared}};
}

storage draw_storage(bool transactions, dice& random) {
  constexpr std::array with{storage::none, storage::changelog, storage::changelog, storage::store, storage::inbox};
  constexpr std::array without{storage::store, storage::inbox};
  return transactions ? random.pick(with) : random.pick(without);
}

// Some options do not go with state or an inbox.
route_shape draw_route(std::string topic, storage keeps, dice& random) {
  route_shape route = draw_basics(std::move(topic), random);
  draw_resilience(route, random);
  route.keeps = keeps;
  if (keeps == storage::inbox) route.kind = detail::call_kind::single;
  if (keeps == storage::inbox) route.options.in_flight = route_options{}.in_flight;
  if (keeps == storage::inbox) route.options.batch = {};
  if (route.has_state()) route.options.retry_topics.clear();
  if (route.has_state() && route.options.ordering == ordering::none) route.options.ordering = ordering::key;
  return route;
}

}  // namespace

int route_shape::width() const {
  if (kind == detail::call_kind::async) return options.in_flight;
  return options.concurrency * (kind == detail::call_kind::batch ? options.batch.records : 1);
}

scenario::scenario(dice& random, bool exact)
    : exactly_once{random.one_in(2) || exact},
      gentle{random.one_in(4)},
      killers{random.one_in(3) ? random.pick(killer_counts) : 0},
      storm{random.between(1s, killers > 0 ? 6s : 3s)},  // A search takes several restarts.
      members{random.between(2, 4)},
      eager{random.one_in(3)},
      static_members{random.one_in(3)},
      session_timeout{random.between(300ms, 600ms)},
      transaction_timeout{random.between(300ms, 3s)},
      resets_to_latest{random.one_in(2)},
      sink{.batch = random.between(1, 10),
           .linger = random.between(0ms, 40ms),
           .deadline = 500ms,
           .on_error = error_rules(),
           .backoff = {1ms, 20ms}},
      sink_is_vital{random.one_in(3)},
      policy{draw_policy(random)},
      records{random.between(60, 240)},
      keys{random.between(1, 12)},
      one_call_takes_time_in{random.one_in(2) ? 1U : 10U} {
  const auto last = static_cast<int>(gentle ? fault::compaction : fault::expulsion);
  for (int kind = 0; kind <= last; ++kind) {
    if (!random.one_in(gentle ? 4 : 2)) faults.insert(static_cast<fault>(kind));
  }

  tuning.transactions = exactly_once && !random.one_in(4);
  const auto keeps = [&] { return exactly_once ? draw_storage(tuning.transactions, random) : storage::none; };
  routes.push_back(draw_route("a", keeps(), random));
  if (random.one_in(2)) routes.push_back(draw_route("b", keeps(), random));

  tuning.budget_records = 4 + random.below(random.one_in(2) ? 30 : 400);
  tuning.budget_bytes = 4'000 + random.below(random.one_in(2) ? 20'000 : 400'000);
  tuning.commit_interval = random.between(50ms, 200ms);
  tuning.drain_timeout = gentle ? 5s : random.between(50ms, 600ms);
  tuning.shutdown_timeout = 8s;
  tuning.lease = session_timeout;
  tuning.quarantine_kills = killers == 0 && random.one_in(8) ? 0 : random.pick(quarantine_kills);

  if (random.one_in(4)) {
    stuck = {random.below(static_cast<std::size_t>(routes.front().partitions)), random.between(0, keys - 1)};
  }
  first_output_topic_stuck = !gentle && routes.size() > 1 && random.one_in(6);
  draw_parking(random);
}

// A new owner that finds other records in a `lane_key`'s parked lane repeats records, or else waits for an operator.
void scenario::draw_parking(dice& random) {
  has_long_waits = random.one_in(3);
  const bool may_repeat = !gentle && !exactly_once;
  changes_lane_key = may_repeat && random.one_in(3);
  has_first_release = may_repeat && random.one_in(4);
  for (route_shape& each : routes) {
    if (each.options.ordering != ordering::key) continue;
    if (random.one_in(8))
      each.options.lane_rate_limit = {static_cast<double>(random.between(20, 200)), random.between(0, 3)};
    const bool may_have_one = may_repeat || !faults.contains(fault::compaction);
    if (changes_lane_key || (may_have_one && random.one_in(3))) {
      each.options.lane_key = [](const record& given) { return lane_name(given.key(), false); };
    }
  }
}

std::string lane_name(std::string_view key, bool version) {
  return fmt::format("{}{}", version && key < "3" ? "new " : "lane ", key);
}

core::load scenario::share(std::size_t partitions) const {
  const core::load whole{static_cast<std::int64_t>(tuning.budget_records),
                         static_cast<std::int64_t>(tuning.budget_bytes / 2)};
  return whole / std::ssize(routes) / static_cast<std::int64_t>(partitions);
}

std::string scenario::describe() const {
  constexpr std::array lanes{"key", "partition", "none"};
  std::string text = fmt::format(
      "{} run of {} members, {} rebalances, session and lease {} ms, drain {} ms, budget {} records and {} bytes",
      gentle ? "gentle" : "rough", members, eager ? "eager" : "cooperative", session_timeout.count(),
      tuning.drain_timeout.count(), tuning.budget_records, tuning.budget_bytes);
  text += fmt::format(", {} killers, a verdict after {} kills", killers, kills_for_verdict());
  if (changes_lane_key) text += ", a lane_key that changes";
  if (has_first_release) text += ", a member that reads as the first release";
  if (tuning.transactions) text += fmt::format(", transactions of up to {} ms", transaction_timeout.count());
  for (const auto& [topic, partitions, options, kind, keeps] : routes) {
    text += fmt::format("; {} has {} partitions, ordering {}, {} actors, {} attempts, deadline {} ms", topic,
                        partitions, lanes.at(static_cast<std::size_t>(options.ordering)),
                        options.scope == scope::shared ? std::to_string(options.concurrency) : "their own",
                        options.retry.attempts, options.deadline.count());
    constexpr std::array handlers{"single", "async", "batch"};
    text +=
        fmt::format(", {} calls, {} retry topics, a breaker window of {}", handlers.at(static_cast<std::size_t>(kind)),
                    options.retry_topics.size(), options.breaker.window);
    constexpr std::array stores{"", ", state in a changelog", ", state in a store", ", an inbox"};
    if (options.lane_key) text += ", a lane_key";
    if (options.lane_rate_limit.per_second > 0) text += ", a limit for each lane";
    text += stores.at(static_cast<std::size_t>(keeps));
  }
  return text;
}

}  // namespace troupe::seeded

#include "core/option_checks.hpp"

#include <fmt/core.h>

#include <chrono>
#include <cstdint>

#include "core/dead_letter.hpp"
#include "core/outputs.hpp"

namespace troupe::core {
namespace {

using std::chrono::milliseconds;
using mistakes = std::vector<std::string>;

constexpr int most_actors = 4'096;

void at_least(std::string_view field, std::int64_t value, std::int64_t least, mistakes& found) {
  if (value < least) found.push_back(fmt::format("{} is {}; make it at least {}", field, value, least));
}

void at_least(std::string_view field, milliseconds value, milliseconds least, mistakes& found) {
  if (value < least)
    found.push_back(fmt::format("{} is {}ms; make it at least {}ms", field, value.count(), least.count()));
}

void check(std::string_view field, const backoff& waits, mistakes& found) {
  at_least(fmt::format("{}.first", field), waits.first, milliseconds{0}, found);
  at_least(fmt::format("{}.longest", field), waits.longest, waits.first, found);
}

void check_topics(const detail::route_spec& route, mistakes& found) {
  const route_options& options = route.options;
  if (route.topics.names.empty() && !route.topics.regex) found.emplace_back("it has no topic; name at least one");
  if (!options.dead_letter_topic.empty() && !is_topic_name(options.dead_letter_topic)) {
    found.push_back(fmt::format("dead_letter_topic is \"{}\"; {}", options.dead_letter_topic, topic_name_rule));
  }
  for (const std::string& topic : route.topics.names) {
    if (!is_topic_name(topic)) {
      found.push_back(
          fmt::format("\"{}\" is not a topic's name; {}, or give a troupe::pattern", topic, topic_name_rule));
    } else if (options.on_exhausted != on_exhausted::dead_letter) {
      continue;
    } else if (options.dead_letter_topic.empty() && !is_topic_name(dead_letter_topic(topic, options))) {
      found.push_back(
          fmt::format("{}{} is too long for a topic's name; set dead_letter_topic", topic, dead_letter_suffix));
    }
    for (const std::string& other : route.topics.names) {
      if (other != dead_letter_topic(topic, options)) continue;
      found.push_back(fmt::format("it reads {}, where its own dead letters go; set another dead_letter_topic", other));
    }
  }
}

}  // namespace

mistakes mistakes_in(const detail::route_spec& route) {
  const route_options& options = route.options;
  mistakes found = mistakes_in(options.supervision);
  check_topics(route, found);
  at_least("concurrency", options.concurrency, 1, found);
  if (options.concurrency > most_actors) {
    found.push_back(fmt::format("concurrency is {}; make it at most {}", options.concurrency, most_actors));
  }
  at_least("deadline", options.deadline, milliseconds{1}, found);
  at_least("retry.attempts", options.retry.attempts, 1, found);
  check("retry.backoff", options.retry.backoff, found);
  if (options.scope == scope::per_partition && options.concurrency > 1) {
    found.push_back(fmt::format("concurrency is {}, but scope::per_partition has one actor a partition; leave one out",
                                options.concurrency));
  }
  if (route.needs_partition && options.scope != scope::per_partition) {
    found.emplace_back("the handler's on_start takes a partition; set scope to scope::per_partition");
  }
  if (options.lane_key && options.ordering != ordering::key) {
    found.emplace_back("lane_key works only with ordering::key; leave one of them out");
  }
  return found;
}

mistakes mistakes_in(const sink_options& sink) {
  mistakes found;
  at_least("batch", sink.batch, 1, found);
  at_least("linger", sink.linger, milliseconds{0}, found);
  at_least("deadline", sink.deadline, milliseconds{1}, found);
  check("backoff", sink.backoff, found);
  return found;
}

mistakes mistakes_in(const supervision& policy) {
  mistakes found;
  at_least("restarts", policy.budget.restarts, 0, found);
  at_least("within", policy.budget.within, milliseconds{1}, found);
  check("the restart backoff", policy.budget.backoff, found);
  return found;
}

}  // namespace troupe::core

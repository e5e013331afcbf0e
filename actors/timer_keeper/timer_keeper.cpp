#include "actors/timer_keeper/timer_keeper.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <troupe/settings.hpp>

#include "actors/director/messages.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

constexpr backoff between_preparations{200ms, 5s};
constexpr duration between_surveys = 50ms;
// For expiry, and for timers that are late anyway.
constexpr duration between_slow_surveys = 1s;
constexpr duration between_purges = 30s;

// Entities with no source of their own get what another's has brought.
std::string model_for_mailbox(const consumer_plan& plan, const entity_plan& own) {
  if (!own.sources.empty()) return own.sources.front();
  for (const route_plan& other : plan.routes) {
    if (other.entity && !other.entity->sources.empty()) return other.entity->sources.front();
  }
  return "";
}

}  // namespace

time_point timer_keeper::next_wake() const {
  return std::min(
      {next_preparation_, unpurged_.empty() ? never : next_purge_, waiting_.empty() ? never : next_survey_});
}

void timer_keeper::on_start(turn& t) {
  if (!route_.entity) return announce_ready(t);
  topics_.insert(route_.entity->sources.begin(), route_.entity->sources.end());
  next_preparation_ = t.now;
  publish("its mailbox is being prepared", t);
}

void timer_keeper::on_message(const message& mail, turn& t) {
  open<timer_keeper_message>(mail, [&](auto message) { on(std::move(message), t); });
}

void timer_keeper::on(sources_awaited request, turn& t) {
  if (!route_.entity) topics_.insert(request.source.topic);
  if (!topics_.empty()) {
    waiting_[request.partition] = std::move(request.source);
    return;
  }
  t.send(request.partition, sources_passed{timestamp::max()});
}

void timer_keeper::on(const mailbox_prepared& result, turn& t) {
  if (!result.error) {
    publish("", t);
    return announce_ready(t);
  }
  publish(result.error->text, t);
  const std::string text = fmt::format("entity {}: {}", route_.entity->spec->name, result.error->text);
  if (result.is_hopeless) return t.send(registered::director, shut_down{text});
  next_preparation_ = later(t.now, backoff_after(++failed_preparations_, between_preparations, t.chance()));
  t.send(ports::monitor,
         log_line{log_level::error, text + "; the consumer waits for that", "preparing " + route_.name});
}

void timer_keeper::on(const sources_surveyed& survey, turn& t) {
  const auto* error = std::get_if<failure>(&survey.answer);
  if (error == nullptr) progress_.add(survey.began, std::get<source_positions>(survey.answer));
  const sources_passed all = progress_.of_all();
  for (const auto& [partition, source] : std::exchange(waiting_, {})) {
    sources_passed answer = route_.entity ? all : progress_.of(source);
    if (error != nullptr) answer.obstacle = error->text;
    t.send(partition, std::move(answer));
  }
  fruitless_surveys_ = std::exchange(passed_, all.until) == all.until ? fruitless_surveys_ + 1 : 0;
  const duration pause = route_.entity ? between_surveys * fruitless_surveys_ / 8 : between_slow_surveys;
  next_survey_ = t.now + std::clamp(pause, between_surveys, between_slow_surveys);
}

void timer_keeper::advance(turn& t) {
  if (t.now >= next_preparation_) prepare(t);
  if (t.now >= next_survey_ && !waiting_.empty()) survey(t);
  if (t.now >= next_purge_ && !unpurged_.empty()) purge(t);
}

void timer_keeper::prepare(turn& t) {
  next_preparation_ = never;
  t.send(ports::threads, job{[plan = plan_, &route = route_] {
           const entity_plan& own = *route.entity;
           mailbox_prepared result;
           try {
             plan->entities->prepare(own.mailbox, plan->own_topics.changelog(own.mailbox.name),
                                     model_for_mailbox(*plan, own));
           } catch (const settings_error&) {
             result = {current_failure(), true};
           } catch (...) {
             result = {current_failure()};
           }
           plan->actors.send(route.timer_keeper, std::move(result));
           return attempt{};
         }});
}

void timer_keeper::survey(turn& t) {
  next_survey_ = never;
  t.send(ports::threads,
         job{[plan = plan_, self = route_.timer_keeper, topics = std::vector(topics_.begin(), topics_.end()),
              began = std::chrono::floor<std::chrono::milliseconds>(t.wall)] {
           try {
             plan->actors.send(self, sources_surveyed{began, plan->entities->survey(topics)});
           } catch (...) {
             plan->actors.send(self, sources_surveyed{began, current_failure()});
           }
           return attempt{};
         }});
}

void timer_keeper::purge(turn& t) {
  next_purge_ = t.now + between_purges;
  t.send(ports::threads, job{[plan = plan_, &route = route_, offsets = std::exchange(unpurged_, {})] {
           const std::string& mailbox = route.entity->mailbox.name;
           try {
             plan->entities->delete_before(offsets);
           } catch (...) {
             plan->log({log_level::warning, fmt::format("{} grows for now: {}", mailbox, current_failure().text),
                        "purging " + mailbox});
           }
           return attempt{};
         }});
}

void timer_keeper::publish(std::string problem, turn& t) const {
  t.send(ports::monitor,
         entity_published{{.name = route_.entity->spec->name, .route = route_.name, .problem = std::move(problem)}});
}

std::unique_ptr<actor> make_timer_keeper(plan_ptr plan, const route_plan& route) {
  return std::make_unique<timer_keeper>(std::move(plan), route);
}

}  // namespace troupe::core

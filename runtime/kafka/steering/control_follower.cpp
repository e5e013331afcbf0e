#include "kafka/steering/control_follower.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <random>

#include "actors/director/messages.hpp"
#include "workers/thread_name.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;
using core::control_access;
using std::chrono::steady_clock;

// A look cannot be cut short, so it gets more time only while a broker is slow to answer.
constexpr std::chrono::milliseconds shortest_control_look = 250ms;
constexpr std::chrono::milliseconds longest_control_look = 4s;
constexpr auto between_control_looks = 500ms;
// Brokers log each request that they refuse.
constexpr auto between_refused_requests = 1min;
constexpr auto between_partition_counts = 10s;
constexpr auto between_counts_of_all = 60s;
// librdkafka does not always say that a topic was deleted or made anew.
constexpr auto longest_wait_for_echo = 15s;
// One broker's word must not lift a pause.
constexpr int looks_to_prove_deletion = 5;

core::member_summary new_identity(const properties& settings) {
  std::random_device chance;
  return {fmt::format("{:08x}{:08x}", chance(), chance()), member_name(settings)};
}

}  // namespace

std::string member_name(const properties& consumer_settings) {
  if (const auto given = consumer_settings.find("group.instance.id"); given != consumer_settings.end()) {
    return given->second;
  }
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  return fmt::format("{}:{}", host.data(), getpid());
}

control_follower::control_follower(control_address address, const core::plan_ptr& plan,
                                   core::group_steering::own_status status, listeners tell)
    : address_{std::move(address)},
      plan_{plan},
      identity_{new_identity(address_.consumer)},
      steering_{plan, identity_, std::move(status)},
      tell_{std::move(tell)},
      thread_{[this] { run(); }} {}

control_follower::~control_follower() {
  stop();
  joining_.count_down();
  thread_.join();
}

void control_follower::stop() {
  const std::lock_guard lock{telling_};
  leaving_ = true;
  bell_.ring();
}

void control_follower::run() {
  workers::name_this_thread("troupe-steering");
  while (!leaving_) {
    try {
      control_topic topic{address_};
      if (find(topic)) follow(topic);
    } catch (const std::runtime_error& error) {
      steering_.note_problem(fmt::format("{}; the last orders hold meanwhile", error.what()));
    }
    const bool is_refused = steering_.access() == control_access::unavailable;
    wait(is_refused ? std::chrono::milliseconds{between_refused_requests} : between_control_looks, nullptr);
  }
  // A process may end while the poller still waits for the brokers, and a thread that had ended would then be a leak.
  joining_.wait();
}

bool control_follower::find(control_topic& topic) {
  core::time_point report_at = steady_clock::now() + longest_wait_for_echo;
  for (auto timeout = shortest_control_look; !leaving_;) {
    control_topic::finding found = topic.look(timeout);
    times_missing_ = found.access == control_access::missing ? times_missing_ + 1 : 0;
    if (found.access == control_access::reading) return true;
    if (found.access == control_access::unavailable) {
      steering_.note_unavailable(std::move(found.problem));
      act(&topic);
      return false;
    }
    if (found.access == control_access::unknown) {
      // The poller reports an outage too, and sooner.
      if (steering_.access() == control_access::unknown && steady_clock::now() > report_at) {
        steering_.note_problem(fmt::format(
            "no broker says whether it exists ({}), so this member does not join its group yet", found.problem));
        report_at = steady_clock::now() + between_refused_requests;
      }
      timeout = found.timed_out ? std::min(2 * timeout, longest_control_look) : shortest_control_look;
      wait(10ms, nullptr);
      continue;
    }
    if (steering_.access() < control_access::reading || times_missing_ >= looks_to_prove_deletion) {
      steering_.note_missing(!topic.is_embedded());
      act(&topic);
      if (steering_.has_limits() && !topic.is_embedded() && steady_clock::now() >= next_creation_) {
        create_for_limits();
        continue;
      }
    }
    wait(between_control_looks, &topic);
  }
  return false;
}

void control_follower::create_for_limits() {
  next_creation_ = steady_clock::now() + between_refused_requests;
  const std::set<std::string> topics = steering_.limited_topics();
  try {
    provide_control_topic(address_, topics.empty() ? "" : *topics.begin(), leaving_);
  } catch (const std::runtime_error& error) {
    steering_.note_problem(fmt::format("{}. Until then a group's limit is divided by partitions", error.what()));
  }
}

void control_follower::follow(control_topic& topic) {
  topic.start_reading();
  steering_.begin_reading();
  core::time_point next_look{};
  for (core::time_point awaited_since = steady_clock::now(); !leaving_;) {
    if (!take(topic.poll(steering_.awaits_dispatchers() ? 5ms : 50ms))) return;
    if (const std::optional<core::member_summary> summary = act(&topic)) post(topic, *summary);

    const core::time_point now = steady_clock::now();
    awaited_since = std::max({awaited_since, steering_.echoed_at().value_or(awaited_since), next_post_});
    if (now - awaited_since > 2 * core::summary_interval && now >= next_look) {
      if (topic.look(shortest_control_look).access == control_access::missing) return;
      next_look = now + between_control_looks;
    }
    if (now - awaited_since > longest_wait_for_echo) {
      throw std::runtime_error{"its partitions do not answer; check that they have leaders"};
    }
  }
  if (!steering_.echoed_at()) return;
  topic.post({core::summaries_partition, core::summary_key(identity_.id), std::nullopt});
  topic.flush(shortest_control_look);
}

// False if the topic may not be read.
bool control_follower::take(control_topic::event news) {
  const core::time_point now = steady_clock::now();
  std::visit(
      core::overloaded{
          [](std::monostate /*nothing*/) {}, [&](const core::control_record& record) { steering_.take(record, now); },
          [&](control_topic::orders_read /*end*/) { steering_.finish_reading(now, std::chrono::system_clock::now()); },
          [&](const control_topic::batch_damaged& batch) { steering_.note_damage(batch.problem); },
          [&](const control_topic::reading_refused& refusal) { steering_.note_unavailable(refusal.problem); }},
      news);
  return steering_.access() != control_access::unavailable;
}

// A member that cannot write still obeys.
void control_follower::post(control_topic& topic, const core::member_summary& summary) {
  if (steady_clock::now() < next_post_) return;
  const auto report = [this](const std::runtime_error& error) {
    steering_.note_problem(
        fmt::format("{}. Until then the other members and the commands do not see this one", error.what()));
  };
  try {
    topic.post(core::to_record(summary));
  } catch (const writing_refused& error) {
    next_post_ = steady_clock::now() + between_refused_requests;
    report(error);
  } catch (const std::runtime_error& error) {
    report(error);
  }
}

std::optional<core::member_summary> control_follower::act(control_topic* topic) {
  if (topic != nullptr && steering_.has_limits()) {
    if (steering_.limits_a_pattern() && steady_clock::now() >= next_count_of_all_) {
      const auto counts = topic->count_all_partitions(core::summary_interval);
      steering_.note_partitions(counts);
      next_count_of_all_ = steady_clock::now() + (counts.empty() ? between_partition_counts : between_counts_of_all);
    }
    std::set<std::string> topics = steering_.limited_topics();
    if (!topics.empty() && (topics != counted_topics_ || steady_clock::now() >= next_count_)) {
      steering_.note_partitions(topic->count_partitions(topics, core::summary_interval));
      counted_topics_ = std::move(topics);
      next_count_ = steady_clock::now() + between_partition_counts;
    }
  }
  core::group_steering::effects due = steering_.advance(steady_clock::now());
  const std::lock_guard lock{telling_};
  if (leaving_) return std::nullopt;
  for (const core::log_line& line : due.lines) tell_.log(line);
  for (auto& [route, controls] : due.controls) {
    plan_->actors.send(core::registered::director, core::steer_for_group{route, std::move(controls)});
  }
  if (due.view) tell_.view(std::move(*due.view));
  if (due.may_join) tell_.may_join(*due.may_join);
  return std::move(due.summary);
}

void control_follower::wait(std::chrono::milliseconds time, control_topic* topic) {
  for (const core::time_point end = steady_clock::now() + time; !leaving_;) {
    act(topic);
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(end - steady_clock::now());
    if (left <= 0ms) return;
    std::ignore = bell_.take(std::min<std::chrono::milliseconds>(left, steering_.awaits_dispatchers() ? 10ms : 1s));
  }
}

}  // namespace troupe::kafka

#include "kafka/producer/transactor.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <random>

#include "actors/director/messages.hpp"

namespace troupe::kafka {
namespace {

// Once an order's suspects have failed for this long, the rest wait, so that sound partitions can commit again.
constexpr auto time_for_failures = std::chrono::seconds{1};

std::string id_of(rd_kafka_t& member) {
  const std::unique_ptr<char, void (*)(void*)> id{rd_kafka_memberid(&member), std::free};
  return id ? id.get() : "";
}

// Brokers let a commit with no generation through, as an admin tool's, if the group is empty.
bool has_generation(const rd_kafka_consumer_group_metadata_t& group) {
  return rd_kafka_consumer_group_metadata_generation_id(&group) >= 0;
}

}  // namespace

properties with_transactional_id(properties producer_settings, const properties& consumer_settings) {
  std::random_device entropy;
  const auto instance = consumer_settings.find("group.instance.id");
  producer_settings["transactional.id"] = fmt::format(
      "{}-troupe-{}", consumer_settings.at("group.id"),
      instance != consumer_settings.end() ? instance->second : fmt::format("{:08x}{:08x}", entropy(), entropy()));
  return producer_settings;
}

transactor::transactor(properties settings, core::plan_ptr plan, core::message_sender actors, reporter& reports)
    : actors_{std::move(actors)}, producer_{std::move(settings), std::move(plan), reports, closing_} {}

transactor::~transactor() {
  closing_ = true;
  thread_.drain();
}

void transactor::warm_up() {
  thread_.post([this] {
    producer_.connect();
    stop_if_hopeless();
  });
}

void transactor::note_member(rd_kafka_t& member) { member_id_ = id_of(member); }

bool transactor::was_evicted(rd_kafka_t& member) const { return member_id_.empty() || id_of(member) != member_id_; }

std::optional<core::commit_answered> transactor::send(core::commit_order order, rd_kafka_t& member) {
  const auto at_once = [&](const char* error) { return core::commit_answered{order.commit_id, false, error}; };
  if (order.entries.empty()) return at_once("");
  const std::shared_ptr<rd_kafka_consumer_group_metadata_t> group{
      group_metadata_ptr{rd_kafka_consumer_group_metadata(&member)}};
  // An id never comes back, so if it is right now, it was in the snapshot.
  if (!group || !has_generation(*group) || was_evicted(member) || rd_kafka_assignment_lost(&member) != 0) {
    return at_once("the partitions are lost");
  }

  const std::lock_guard lock{mutex_};
  if (!held_.empty()) return at_once("an earlier transaction has not ended");  // That of a committer that crashed.
  for (const core::commit_entry& each : order.entries) held_.insert(each.source);
  thread_.post([this, group, own = std::make_shared<core::commit_order>(std::move(order))] { run(*own, group); });
  return std::nullopt;
}

bool transactor::holds(const topic_partition& source) const {
  const std::lock_guard lock{mutex_};
  return held_.contains(source);
}

void transactor::run(core::commit_order& order, const group_generation& group) {
  core::commit_answered answer{order.commit_id, false};
  std::erase_if(order.entries, [&](const auto& each) { return producer_.foresees_refusal(each, answer); });
  const auto suspects = std::ranges::stable_partition(order.entries, std::not_fn(&core::commit_entry::may_fail_others));
  const bool forbidden = commit_shared({order.entries.begin(), suspects.begin()}, group, answer);
  core::duration wasted{};
  for (const core::commit_entry& each : suspects) {
    if (wasted >= time_for_failures) {
      answer.transactions[each.source] = {"other partitions that are tried alone have used up the time"};
      continue;
    }
    const auto began = std::chrono::steady_clock::now();
    producer_.commit({&each, 1}, group, answer);
    if (!answer.transactions[each.source].error.empty()) wasted += std::chrono::steady_clock::now() - began;
  }
  by_topic_ = forbidden || (by_topic_ && !answer.error.empty());
  answer.proves_membership = !answer.taken.empty();
  stop_if_hopeless();

  const std::lock_guard lock{mutex_};
  held_.clear();
  actors_.send(core::registered::committer, std::move(answer));
}

bool transactor::commit_shared(std::span<core::commit_entry> entries, const group_generation& group,
                               core::commit_answered& answer) {
  if (by_topic_) std::ranges::sort(entries, {}, &core::commit_entry::source);
  bool forbidden = false;
  for (auto first = entries.begin(); first != entries.end();) {
    const auto last = std::find_if(first, entries.end(), [&](const core::commit_entry& each) {
      return by_topic_ && each.source.topic != first->source.topic;
    });
    if (producer_.commit({first, last}, group, answer) == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
      forbidden = true;
    first = last;
  }
  return forbidden;
}

void transactor::stop_if_hopeless() {
  if (producer_.hopeless()) actors_.send(core::registered::director, core::shut_down{producer_.hopeless()});
}

}  // namespace troupe::kafka

#include <troupe/testing.hpp>

#include "testing/world.hpp"

namespace troupe::testing {

struct harness::state : world {
  using world::world;
};

harness::harness(supervision policy) : supervision_tree{"app", policy}, state_{std::make_unique<state>(*this)} {}

harness::~harness() = default;

void harness::use_transactions() { state_->use_transactions(); }

void harness::create_topic(const std::string& topic, int partitions) { state_->broker.create_topic(topic, partitions); }

void harness::produce(output record) { state_->broker.append(std::move(record)); }

void harness::produce(std::string_view topic, std::string_view key, std::string_view value) {
  produce({.topic = std::string{topic}, .key = std::string{key}, .value = std::string{value}});
}

void harness::refuse_writes(const std::string& topic, bool refuse) {
  if (refuse) {
    state_->refused_topics.insert(topic);
  } else {
    state_->refused_topics.erase(topic);
  }
}

bool harness::settle(std::chrono::milliseconds limit) { return state_->settle(limit); }

void harness::advance(std::chrono::milliseconds time) { state_->advance(time); }

void harness::rebalance() { state_->rebalance(); }

void harness::lose_partitions() {
  memory_poller& member = state_->poller();
  member.lose(member.assigned());
  member.give_back();
  advance({});
}

void harness::crash() { state_->crash(); }

void harness::stop() { state_->stop(); }

void harness::steer(detail::route_command order) { state_->steer(std::move(order)); }

std::vector<output> harness::records(const std::string& topic) const { return state_->broker.records(topic); }

std::optional<std::int64_t> harness::committed(const std::string& topic, std::int32_t partition) const {
  const auto found = state_->broker.partitions.find({topic, partition});
  return found == state_->broker.partitions.end() ? std::nullopt : found->second.committed;
}

std::optional<std::string> harness::failure() const { return state_->ended ? state_->ended->failure : std::nullopt; }

std::vector<std::string> harness::logs() const { return state_->logs; }

snapshot harness::snapshot() const { return state_->read_status(); }

}  // namespace troupe::testing

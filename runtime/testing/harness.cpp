#include <fmt/format.h>

#include <set>
#include <stdexcept>
#include <troupe/testing.hpp>

#include "config/resolve.hpp"
#include "testing/changelog_entry.hpp"
#include "testing/world.hpp"

namespace troupe::testing {

struct harness::state : world {
  state(supervision_tree& tree, settings config) : world{tree}, given{std::move(config)} {
    given.set_default("bootstrap.servers", "localhost:9092").set_default("group.id", group);
    apply_settings();
  }

  void apply_settings() {
    config::resolved config = config::resolve(given);
    if (!config.problems.empty()) throw settings_error{std::move(config.problems)};
    group = config.consumer.at("group.id");
    group_alias = config.group_alias;
    from_latest = config.consumer.at("auto.offset.reset") == "latest";
    tuning = config.tuning;
    warnings = std::move(config.warnings);
  }

  // A handler may have produced too.
  template <class Action>
  void run(Action action) {
    check_topics();
    write_seeds();
    if (!std::exchange(has_run, true)) logs.insert(logs.begin(), warnings.begin(), warnings.end());
    action();
    check_topics();
  }

  void write_seeds() {
    for (auto& [where, value] : std::exchange(seeds, {}))
      changelog_entry{cluster, plan(), where}.write(std::move(value));
  }

  void check_topics() {
    const auto is_read = [this](const std::string& topic) {
      return plan().route_of(topic) || std::ranges::count(plan().tables, topic, &detail::table_spec::topic) > 0;
    };
    std::erase_if(unchecked_topics, is_read);
    if (unchecked_topics.empty()) return;
    std::vector<std::string> read;
    for (const core::route_plan& route : plan().routes) {
      const detail::subscription& topics = route.spec->topics;
      read.insert(read.end(), topics.names.begin(), topics.names.end());
      if (topics.regex) read.push_back(*topics.regex);
    }
    throw std::invalid_argument{
        fmt::format("troupe: the test has produced to {}, which no route reads; the routes read {}",
                    fmt::join(unchecked_topics, " and "), fmt::join(read, ", "))};
  }

  settings given;
  std::vector<std::string> warnings;
  std::vector<std::pair<changelog_entry::address, std::string>> seeds;  // They wait for the routes and the topics.
  std::set<std::string> unchecked_topics;
  bool has_run = false;
};

harness::harness(supervision policy) : harness{settings{}, policy} {}

harness::harness(settings config, supervision policy)
    : supervision_tree{"app", policy}, state_{std::make_unique<state>(*this, std::move(config))} {}

harness::~harness() = default;

void harness::use_transactions() {
  state_->use_transactions();
  state_->given.set("troupe.transactions", "true");
  state_->apply_settings();
}

void harness::create_topic(const std::string& topic, int partitions) {
  state_->cluster.create_topic(topic, partitions);
}

void harness::produce(output record) {
  state_->unchecked_topics.insert(record.topic);
  state_->cluster.append(std::move(record));
}

void harness::produce(std::string_view topic, std::string_view key, std::string_view value) {
  produce({.topic = std::string{topic}, .key = std::string{key}, .value = std::string{value}});
}

void harness::refuse_writes(const std::string& topic, bool refuse) {
  if (refuse) {
    state_->cluster.refused_topics.insert(topic);
  } else {
    state_->cluster.refused_topics.erase(topic);
  }
}

inbox harness::inbox_in_memory(inbox_options options) { return state_->add_database().inbox(std::move(options)); }

void harness::seed_state(const std::string& topic, std::string_view lane, std::string_view name, std::string value,
                         std::optional<std::int32_t> partition) {
  if (state_->has_run) throw std::logic_error{"troupe: call seed_state before anything runs"};
  state_->seeds.emplace_back(changelog_entry::address{topic, std::string{lane}, std::string{name}, partition},
                             std::move(value));
}

std::optional<std::string> harness::read_state(const std::string& topic, std::string_view lane, std::string_view name,
                                               std::optional<std::int32_t> partition) const {
  state_->write_seeds();
  return changelog_entry{state_->cluster, state_->plan(), {topic, std::string{lane}, std::string{name}, partition}}
      .read();
}

timestamp harness::now() const { return state_->time_of_day(); }

bool harness::settle(std::chrono::milliseconds limit) {
  bool settled = false;
  state_->run([&] { settled = state_->settle(limit); });
  return settled;
}

void harness::advance(std::chrono::milliseconds time) {
  state_->run([&] { state_->advance(time); });
}

void harness::rebalance() {
  state_->run([this] { state_->rebalance(); });
}

void harness::lose_partitions() {
  fake_poller& member = state_->poller();
  member.lose(member.assigned());
  member.give_back();
  advance({});
}

void harness::crash() { state_->crash(); }

void harness::stop() {
  state_->run([this] { state_->stop(); });
}

void harness::steer(detail::route_command order) { state_->steer(std::move(order)); }

std::vector<output> harness::records(const std::string& topic) const { return state_->cluster.records(topic); }

std::optional<std::int64_t> harness::committed(const std::string& topic, std::int32_t partition) const {
  const auto found = state_->cluster.partitions.find({topic, partition});
  return found == state_->cluster.partitions.end() ? std::nullopt : found->second.committed;
}

std::optional<std::string> harness::failure() const { return state_->ended ? state_->ended->failure : std::nullopt; }

std::vector<std::string> harness::logs() const { return state_->logs; }

snapshot harness::snapshot() const { return state_->read_status(); }

// Each store has an empty disk of its own, so all of the changelog is read into it.
state_backend state_in_memory() {
  return {[](const state_scope& scope) { return fake_disk::open_alone(scope.source); }, state_home::changelog};
}

}  // namespace troupe::testing

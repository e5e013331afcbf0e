// A consumer in virtual time, with the private controls that the public harness leaves out.
#pragma once

#include <algorithm>
#include <chrono>
#include <stdexcept>
#include <string>
#include <troupe/troupe.hpp>
#include <vector>

#include "support/catch.hpp"
#include "testing/world.hpp"

namespace troupe::test {

using namespace std::chrono_literals;
using Catch::Matchers::ContainsSubstring;
using testing::database_down;
using testing::deadlock;
using testing::fake_database;
using testing::fake_disk;
using offsets = std::vector<std::int64_t>;
using batch = std::span<const std::string>;
using strings = std::vector<std::string>;

/// Declare routes on it, and drive it as a `world`.
struct rig : supervision_tree, testing::world {
  explicit rig(supervision policy = one_for_one({.restarts = 3}), std::optional<std::uint64_t> seed = std::nullopt)
      : supervision_tree{"app", policy}, world{*this, seed} {}

  /// Appends to `in` one record for each key. Its value is its key and its offset, such as `a0`.
  void produce(const strings& keys) {
    for (const std::string& key : keys) {
      cluster.ensure_topic("in");
      cluster.append({.topic = "in", .key = key, .value = key + std::to_string(in().end), .partition = 0});
    }
  }

  /// The first partition of `in`.
  testing::fake_cluster::log& in() { return cluster.partitions.at({"in", 0}); }
  [[nodiscard]] std::int64_t committed() { return in().committed.value_or(0); }

  [[nodiscard]] strings values(const std::string& topic) const {
    strings all;
    for (const output& each : cluster.records(topic)) all.push_back(each.value.value_or("null"));
    return all;
  }

  /// How many log lines contain `text`.
  [[nodiscard]] std::ptrdiff_t logged(const std::string& text) const {
    return std::ranges::count_if(logs, [&](const std::string& line) { return line.find(text) != std::string::npos; });
  }

  [[nodiscard]] std::string waiting_for() const { return read_status().partitions.at(0).waiting_for; }
  [[nodiscard]] std::string failure() const { return ended ? ended->failure.value_or("") : ""; }
};

/// `count` different keys.
inline strings distinct_keys(int count) {
  strings keys;
  for (int index = 0; index < count; ++index) keys.push_back("k" + std::to_string(index) + "-");
  return keys;
}

/// As many that begin with "bad".
inline strings bad_keys(int count) {
  strings keys = distinct_keys(count);
  for (std::string& each : keys) each.insert(0, "bad");
  return keys;
}

/// The offsets from `first` up to, but not including, `end`.
inline offsets offsets_from(std::int64_t first, std::int64_t end) {
  offsets all;
  while (first < end) all.push_back(first++);
  return all;
}

/// For a store's `on_call`: throws `Error` from the call of this name while `broken` is above 0, and counts it down.
template <class Error = database_down>
testing::store_hook failing(std::string call, int& broken) {
  return [call = std::move(call), &broken](const std::string& name) {
    if (name != call || broken <= 0) return;
    --broken;
    throw Error{};
  };
}

}  // namespace troupe::test

#include "core/state/lane_state.hpp"

#include <fmt/core.h>

#include "core/attempt/outputs.hpp"
#include "core/formats/java_numbers.hpp"
#include "core/state/expiry.hpp"
#include "core/state/partition_state.hpp"

namespace troupe::core {
namespace {

// As `chunk_builder` decides it, but as bytes: a hash differs from one process to the next.
std::string prefix_of(const record& given, const route_options& route) {
  if (route.lane_key) {
    try {
      return state_prefix(route.lane_key(given));
    } catch (...) {
      return state_prefix(std::nullopt);
    }
  }
  return route.ordering == ordering::key && given.has_key() ? state_prefix(given.key()) : state_prefix(std::nullopt);
}

}  // namespace

void lane_state::enter(const record& given) {
  if (prefix_.empty()) prefix_ = prefix_of(given, environment_.route.options());
}

state_writes lane_state::take(bool succeeded) {
  unread_ = false;
  state_writes made;
  if (succeeded) {
    for (auto& [key, value] : writes_) {
      made.emplace_back(key, value);
      earlier_[key] = std::move(value);
    }
  }
  writes_.clear();
  return made;
}

std::optional<std::string> lane_state::get(std::string_view name) {
  return read_key(std::string{prefix_}.append(name));
}

std::optional<std::string> lane_state::read_key(const std::string& key) {
  for (const values* layer : {&writes_, &earlier_}) {
    if (const auto found = layer->find(key); found != layer->end()) return found->second;
  }
  try {
    return environment_.state->get(key);
  } catch (const state_unavailable&) {
    unread_ = true;
    throw;
  }
}

void lane_state::write(std::string_view name, std::optional<std::string> value) {
  std::string key = std::string{prefix_}.append(name);
  if (environment_.route.options().expire_after.count() > 0) move_expiry(key, value.has_value());
  write_key(std::move(key), std::move(value));
}

// Both rows are written even if the time stays, since the partition may erase them while this call runs.
void lane_state::move_expiry(const std::string& key, bool has_value) {
  std::optional<timestamp> before;
  if (const auto stored = read_number(read_key(expiry_key(key))))
    before = timestamp{std::chrono::milliseconds{*stored}};
  if (before) writes_[index_key({{*before}, key})].reset();
  if (before) writes_[expiry_key(key)].reset();
  if (!has_value) return;
  const timestamp now = std::chrono::floor<std::chrono::milliseconds>(environment_.plan->clock());
  const timestamp next = renewed_expiry(before, now, environment_.route.options().expire_after);
  write_key(index_key({{next}, key}), index_value);
  write_key(expiry_key(key), big_endian(next.time_since_epoch().count()));
}

void lane_state::write_key(std::string key, std::optional<std::string> value) {
  const std::size_t size = wire_size({}) + key.size() + (value ? value->size() : 0);
  if (size > environment_.plan->tuning.largest_output) {
    throw invalid_output{
        fmt::format("cannot keep {} bytes of state under one name or in one entity: message.max.bytes is {}; keep less",
                    size, environment_.plan->tuning.largest_output)};
  }
  writes_[std::move(key)] = std::move(value);
}

}  // namespace troupe::core

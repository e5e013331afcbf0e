#include "core/state/lane_state.hpp"

#include <fmt/core.h>

#include "core/attempt/outputs.hpp"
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
  const std::string key = std::string{prefix_}.append(name);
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
  const std::size_t size = wire_size({}) + key.size() + (value ? value->size() : 0);
  if (size > environment_.plan->tuning.largest_output) {
    throw invalid_output{fmt::format("cannot keep {} bytes of state under one name: message.max.bytes is {}; keep less",
                                     size, environment_.plan->tuning.largest_output)};
  }
  writes_[std::move(key)] = std::move(value);
}

}  // namespace troupe::core

// A process's state stores and inboxes.
#pragma once

#include <cstddef>
#include <string>

#include "simulation/surroundings.hpp"
#include "simulation/threads.hpp"

namespace troupe::seeded {

/// Makes the fake stores take time and fail, before a call takes effect and after. A changelog's cache is on a disk
/// that is flushed now and then, and that the seat's next process may get.
class stores : private detail::pinned {
 public:
  stores(const surroundings& outside, machine& host, threads& pool, process_history& history, int seat);

  /// The route's options, with its state or its inbox.
  [[nodiscard]] route_options options_for(std::size_t route);
  /// What a call does with those: it adds itself to its lane's state, or inserts a row.
  void keep(call_history& call, context& ctx) const;

 private:
  void on_call(std::size_t route, const std::string& name);
  void fail(std::size_t route, const std::string& name);

  surroundings outside_;
  world& world_ = outside_.all;
  machine& machine_;
  threads& threads_;
  process_history& history_;
  int seat_;
  testing::fake_disk disk_;
};

}  // namespace troupe::seeded

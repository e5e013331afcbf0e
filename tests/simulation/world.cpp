#include "simulation/world.hpp"

#include <cstdio>

namespace troupe::seeded {

void world::run_due_events() {
  while (next_event() <= now_) agenda_.extract(agenda_.begin()).mapped()();
}

// Flushed, since the next step may be the one that aborts.
void world::print(const std::string& line) const {
  fmt::print("{:7} ms  {}\n", (now_ - beginning) / 1ms, line);
  std::fflush(stdout);
}

}  // namespace troupe::seeded

// How many threads the system will still give.
#pragma once

#include <cstddef>
#include <future>
#include <system_error>
#include <thread>
#include <vector>

namespace troupe::workers {

/// Up to `wanted`. It starts them to find out, since the limit may be the user's, the container's or one on memory.
inline std::size_t spare_threads(std::size_t wanted) {
  std::vector<std::jthread> started;
  std::promise<void> counted;  // Its end releases them, before they are joined.
  const std::shared_future<void> release = counted.get_future();
  try {
    while (started.size() < wanted) started.emplace_back([release] { release.wait(); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): that is the answer.
  }
  return started.size();
}

}  // namespace troupe::workers

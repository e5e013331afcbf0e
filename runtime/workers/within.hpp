// A time limit for a blocking call that has none.
#pragma once

#include <chrono>
#include <future>
#include <optional>
#include <thread>
#include <type_traits>
#include <utility>

namespace troupe::workers {

/// The result of `call`, which runs on a thread of its own. Nothing if it takes longer than `limit`: it is then left
/// behind, so it must own all that it uses.
template <class Call>
std::optional<std::invoke_result_t<Call>> within(std::chrono::milliseconds limit, Call call) {
  std::packaged_task<std::invoke_result_t<Call>()> task{std::move(call)};
  auto result = task.get_future();
  std::thread thread{std::move(task)};
  if (result.wait_for(limit) != std::future_status::ready) {
    thread.detach();
    return std::nullopt;
  }
  thread.join();
  return result.get();
}

}  // namespace troupe::workers

// Lets an owner wait for work that nobody else waits for.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <troupe/detail/pinned.hpp>

namespace troupe::workers {

/// Its destructor waits until every hold is gone, but no longer than `longest_wait`.
class background_work final : private detail::pinned {
 public:
  explicit background_work(std::chrono::milliseconds longest_wait) : longest_wait_{longest_wait} {}
  ~background_work() override {
    hold_.reset();
    all_gone_.wait_for(longest_wait_);
  }

  /// Hold it for as long as the work lasts. It may outlive this object.
  [[nodiscard]] std::shared_ptr<void> hold() const { return hold_; }

 private:
  std::chrono::milliseconds longest_wait_;
  std::shared_ptr<std::promise<void>> hold_ = std::make_shared<std::promise<void>>();
  std::future<void> all_gone_ = hold_->get_future();  // A promise that is destroyed makes it ready.
};

}  // namespace troupe::workers

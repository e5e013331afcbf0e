// Lets an owner wait for work that nobody else waits for.
#pragma once

#include <chrono>
#include <future>
#include <memory>
#include <troupe/detail/pinned.hpp>

namespace troupe::workers {

/// Its destructor waits until every ticket is gone, but no longer than its patience.
class errands final : private detail::pinned {
 public:
  explicit errands(std::chrono::milliseconds patience) : patience_{patience} {}
  ~errands() override {
    ticket_.reset();
    all_gone_.wait_for(patience_);
  }

  /// Hold it for as long as the work lasts. It may outlive this object.
  [[nodiscard]] std::shared_ptr<void> ticket() const { return ticket_; }

 private:
  std::chrono::milliseconds patience_;
  std::shared_ptr<std::promise<void>> ticket_ = std::make_shared<std::promise<void>>();
  std::future<void> all_gone_ = ticket_->get_future();  // A promise that is destroyed makes it ready.
};

}  // namespace troupe::workers

// A few milliseconds of launches for an async handler.
#pragma once

#include "core/attempt/record_result.hpp"
#include "core/handoff/async_attempt.hpp"
#include "core/handoff/handoff.hpp"

namespace troupe::core {

/// Has at most one record of a lane. Each record that starts is reported by its `async_attempt`, never by the hand-off.
class async_handoff final : public handoff {
 public:
  explicit async_handoff(const parts& given) : handoff{given} {
    attempts_.reserve(size());
    while (attempts_.size() < size()) {
      attempts_.push_back(std::allocate_shared<async_attempt>(detail::block_allocator<async_attempt>{}, environment_));
    }
  }

  [[nodiscard]] const std::shared_ptr<async_attempt>& attempt_at(std::size_t index) const { return attempts_[index]; }
  [[nodiscard]] const record_result& record_at(std::size_t index) const { return results_[index]; }

  /// Ends with the first launch that throws, and returns what that means for the actor.
  attempt run(detail::instance& actor, const std::stop_token& stop) override {
    auto& handler = dynamic_cast<detail::async_instance&>(actor);
    for (std::size_t index = 0; !stop.stop_requested() && (index = advance_cursor(1)) < size();) {
      std::optional<attempt> thrown = attempts_[index]->launch(handler, *data_[index], results_[index].number);
      if (thrown) return std::move(*thrown);
    }
    return {};
  }

 private:
  std::vector<record_result> results_at_end(attempt /*last*/) override { return {}; }

  std::vector<std::shared_ptr<async_attempt>> attempts_;
};

}  // namespace troupe::core

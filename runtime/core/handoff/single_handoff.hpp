// A few milliseconds of work for a handler that takes records one by one.
#pragma once

#include "core/attempt/record_result.hpp"
#include "core/handoff/handoff.hpp"

namespace troupe::core {

/// Several records may share a lane. After one fails, the later ones of its lane get no call.
class single_handoff final : public handoff {
 public:
  explicit single_handoff(const parts& given) : handoff{given} {}

  /// Returns the attempt of the last record that it claimed, whose end only the handler actor can tell.
  attempt run(detail::instance& actor, const std::stop_token& stop) override;

 private:
  class runner;
  class watched_runner;

  std::vector<record_result> results_at_close() override;
  std::vector<record_result> results_at_end(attempt last) override;

  bool skips_last_ = false;
};

}  // namespace troupe::core

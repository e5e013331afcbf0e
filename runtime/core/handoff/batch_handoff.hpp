// One call of a batch handler.
#pragma once

#include "core/attempt/record_result.hpp"
#include "core/handoff/handoff.hpp"

namespace troupe::core {

/// Starts all its records or none. A failure that names no record is `verdict::split` for each that may have caused it.
class batch_handoff : public handoff {
 public:
  explicit batch_handoff(const parts& given) : handoff{given} {}

  /// Is done if the handler returned, whatever it answered.
  attempt run(detail::instance& actor, const std::stop_token& stop) override;

 protected:
  std::vector<record_result> results_at_end(attempt last) override;

 private:
  class runner;
};

}  // namespace troupe::core

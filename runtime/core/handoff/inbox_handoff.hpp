// Records that share one transaction of their route's inbox.
#pragma once

#include "core/attempt/record_result.hpp"
#include "core/handoff/batch_handoff.hpp"

namespace troupe::core {

/// Gives each of the handler's instances a connection, which is opened with its first record.
detail::instance_factory with_inbox(detail::instance_factory handlers);

/// Calls the handler for each record whose id is new. No result counts until the transaction has committed, and what
/// fails it as a whole is treated as a batch's failure.
class inbox_handoff final : public batch_handoff {
 public:
  explicit inbox_handoff(const parts& given) : batch_handoff{given} {}

  /// Is done if the transaction committed, even if the actor has crashed in it.
  attempt run(detail::instance& actor, const std::stop_token& stop) override;

 private:
  class session;

  std::vector<record_result> results_at_end(attempt last) override;

  std::atomic<bool> in_handler_{false};  // Rather than in the store. It stays as it is at a stop request.
};

}  // namespace troupe::core

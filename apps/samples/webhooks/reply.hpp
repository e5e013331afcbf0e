// What an endpoint's reply means for a record.
#pragma once

#include <chrono>
#include <troupe/completion.hpp>

namespace webhooks {

/// Finishes `pending` by the reply's HTTP status. `retry_after` is 0 if the reply names no time.
void finish_by_status(const troupe::completion& pending, long status, std::chrono::seconds retry_after);

}  // namespace webhooks

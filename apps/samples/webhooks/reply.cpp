#include "samples/webhooks/reply.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

namespace webhooks {
namespace {

using namespace std::chrono_literals;

// One wrong header must not stop deliveries for days.
constexpr std::chrono::seconds longest_wait = 1h;

// These would be the same for any record: a wrong URL or token, a limit, or an outage.
constexpr std::array faults_of_the_endpoint{401L, 403L, 404L, 405L, 407L, 408L, 410L, 429L, 502L, 503L, 504L};

}  // namespace

void finish_by_status(const troupe::completion& pending, long status, std::chrono::seconds retry_after) {
  const std::string why = "HTTP " + std::to_string(status);
  const long family = status / 100;
  const bool was_gone_already = !pending.record().has_value() && (status == 404 || status == 410);
  if (family == 2 || was_gone_already) return pending.finish();
  if (family == 3 || std::ranges::count(faults_of_the_endpoint, status) > 0) {
    return pending.finish(retry_after > 0s ? troupe::unavailable(why, std::min(retry_after, longest_wait))
                                           : troupe::unavailable(why));
  }
  if (family == 4) return pending.finish(troupe::reject(why));
  // It may be this record or the endpoint. Troupe tells which, by how the others fare.
  pending.fail(std::make_exception_ptr(std::runtime_error{why}));
}

}  // namespace webhooks

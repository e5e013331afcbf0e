#include "samples/orders/gateway.hpp"

#include <condition_variable>
#include <mutex>

namespace orders {

void gateway::charge(const order& purchase, const std::stop_token& stop) {
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_for(lock, stop, faults_.latency, [] { return false; });

  broken_ = broken_ || happens(faults_.crash_rate);
  if (broken_) throw std::runtime_error{"the connection to the gateway is broken"};
  if (stop.stop_requested() || happens(faults_.timeout_rate)) {
    throw gateway_timeout{"the gateway did not answer about order " + purchase.id};
  }
}

}  // namespace orders

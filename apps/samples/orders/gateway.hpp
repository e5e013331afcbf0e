// A stand-in for a payment service and its client library, with the faults that real ones have.
#pragma once

#include <chrono>
#include <random>
#include <stdexcept>
#include <stop_token>

#include "samples/orders/order.hpp"

namespace orders {

/// A call got no answer. The connection is still good.
class gateway_timeout : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// How badly the gateway behaves.
struct gateway_faults {
  std::chrono::milliseconds latency{5};  ///< How long every call takes.
  double timeout_rate = 0.02;            ///< The share of calls that time out.
  double crash_rate = 0;                 ///< The share of calls that break the connection for good.
};

/// One connection. It is not thread-safe, and need not be: each handler actor has its own.
class gateway {
 public:
  /// Connects.
  explicit gateway(const gateway_faults& faults) : faults_{faults} {}

  /// Blocks for the latency, unless `stop` comes first. Throws `gateway_timeout`, or `std::runtime_error` at this
  /// and every later call once the connection is broken.
  void charge(const order& purchase, const std::stop_token& stop);

 private:
  bool happens(double rate) { return std::bernoulli_distribution{rate}(random_); }

  gateway_faults faults_;
  std::mt19937 random_{std::random_device{}()};
  bool broken_ = false;
};

}  // namespace orders

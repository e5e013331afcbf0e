// The inside of a consumer, for tests that plant a fault among its actors.
#pragma once

#include <troupe/consumer.hpp>

#include "core/plan/plan.hpp"

namespace troupe::detail {

/// A friend of `consumer`.
struct consumer_access {
  /// Null before the start.
  static core::plan_ptr plan(const consumer& running);
};

}  // namespace troupe::detail

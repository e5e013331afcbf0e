// How to start the table watcher, which takes no message.
#pragma once

#include <memory>

#include "core/plan/plan.hpp"

namespace troupe::core {

/// It publishes the tables' status, and stops the consumer if one is too large. It is ready once all are loaded, so
/// until then no handler starts and the consumer does not join its group.
std::unique_ptr<actor> make_table_watcher(plan_ptr plan);

}  // namespace troupe::core

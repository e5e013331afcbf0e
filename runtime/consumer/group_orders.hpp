// The HTTP controls that act on the whole group.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <troupe/route_control.hpp>

#include "core/plan/plan.hpp"
#include "kafka/steering/control_topic.hpp"

namespace troupe::runtime {

/// Gives the job that creates the control topic if it is missing, and writes `command` there, if there is one. The job
/// blocks, may outlive the consumer, and throws `std::runtime_error`. This throws `std::invalid_argument` if the
/// command names no route. `client` is the address that the request came from.
std::function<void()> prepare_group_order(const core::consumer_plan& plan, const kafka::control_address& address,
                                          const std::optional<detail::route_command>& command,
                                          const std::string& client);

}  // namespace troupe::runtime

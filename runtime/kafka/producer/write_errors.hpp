// What the errors of producing mean.
#pragma once

#include <cstdint>

#include "actors/sink/messages.hpp"
#include "core/messages/ports.hpp"
#include "kafka/client/handles.hpp"

namespace troupe::kafka {

/// Whose fault it is. An error that is not known is the cluster's, so its record waits.
core::write_fault fault_of(rd_kafka_resp_err_t error);

/// How a delivery ended, with the fix if one is known.
core::delivery_report report_of(std::uint64_t delivery_id, rd_kafka_resp_err_t error);

}  // namespace troupe::kafka

// Where some topics end, all or nothing.
#pragma once

#include <chrono>
#include <string>
#include <vector>

#include "kafka/client/handles.hpp"

namespace troupe::kafka {

/// Every partition that those of `topics` which exist have now, with its end as the offset. Throws `cluster_error`
/// unless all their leaders answer. The client's `isolation.level` decides whether an open transaction is the end.
list_ptr read_ends(rd_kafka_t& client, const std::vector<std::string>& topics, std::chrono::milliseconds timeout);

/// Drops the errors that have gathered for a client whose troubles another reports.
void drop_events(rd_kafka_t& client);

}  // namespace troupe::kafka

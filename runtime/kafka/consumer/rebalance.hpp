// Answering librdkafka's rebalance events.
#pragma once

#include <functional>

#include "kafka/client/handles.hpp"

namespace troupe::kafka {

/// The newest rebalance event: `first`, or one from `events`. `passed` gets all the others, of any type.
/// A close adds a revoke behind a rebalance that is waiting. The first answer then ends the client's group, and
/// librdkafka never replies to a call that meets that end. So only one of them may be answered.
event_ptr last_rebalance(rd_kafka_t& client, rd_kafka_queue_t& events, event_ptr first,
                         const std::function<void(rd_kafka_event_t&)>& passed);

/// Lets the group go on after an assignment. The group's client fetches nothing, so it is given no partition.
rd_kafka_resp_err_t answer_assignment(rd_kafka_t& client);
/// Likewise after a revoke.
rd_kafka_resp_err_t answer_revoke(rd_kafka_t& client);

/// Whether a KIP-848 group has taken the client in. A member that gets no partitions is told by no event.
bool has_member_epoch(rd_kafka_t& client);

/// Whether it is an assignment or a revoke.
inline bool is_rebalance(const rd_kafka_event_t& event) {
  return rd_kafka_event_type(&event) == RD_KAFKA_EVENT_REBALANCE;
}

}  // namespace troupe::kafka

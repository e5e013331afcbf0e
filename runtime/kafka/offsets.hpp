// Reading and writing a group's offsets.
#pragma once

#include <chrono>
#include <span>

#include "core/ports.hpp"
#include "kafka/handles.hpp"

namespace troupe::kafka {

/// Fills in each partition's committed offset and metadata. Blocks for up to `timeout`.
rd_kafka_resp_err_t read_committed(rd_kafka_t& client, std::span<core::assignment> partitions,
                                   std::chrono::milliseconds timeout);

/// Starts a commit, whose result arrives as an event on `replies` unless this returns an error.
rd_kafka_resp_err_t start_commit(rd_kafka_t& client, std::span<const core::commit_entry> entries,
                                 rd_kafka_queue_t& replies);

/// What a commit's event says, for the committer.
core::commit_answered read_commit_result(rd_kafka_event_t& event, core::actor_id ticket);

}  // namespace troupe::kafka

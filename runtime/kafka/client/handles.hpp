// Owners for librdkafka's C handles.
#pragma once

#include <librdkafka/rdkafka.h>

#include <chrono>
#include <memory>
#include <span>
#include <troupe/record.hpp>
#include <vector>

#include "core/attempt/packed_output.hpp"
#include "kafka/client/properties.hpp"
#include "workers/owned.hpp"

namespace troupe::kafka {

using workers::owned;

using client_ptr = owned<rd_kafka_t, rd_kafka_destroy>;
using conf_ptr = owned<rd_kafka_conf_t, rd_kafka_conf_destroy>;
using queue_ptr = owned<rd_kafka_queue_t, rd_kafka_queue_destroy>;
using event_ptr = owned<rd_kafka_event_t, rd_kafka_event_destroy>;
using error_ptr = owned<rd_kafka_error_t, rd_kafka_error_destroy>;
using message_ptr = owned<rd_kafka_message_t, rd_kafka_message_destroy>;
using headers_ptr = owned<rd_kafka_headers_t, rd_kafka_headers_destroy>;
using topic_ptr = owned<rd_kafka_topic_t, rd_kafka_topic_destroy>;
using metadata_ptr = owned<const rd_kafka_metadata_t, rd_kafka_metadata_destroy>;
using group_metadata_ptr = owned<rd_kafka_consumer_group_metadata_t, rd_kafka_consumer_group_metadata_destroy>;
using list_ptr = owned<rd_kafka_topic_partition_list_t, rd_kafka_topic_partition_list_destroy>;

/// A time as librdkafka takes it.
inline int in_ms(std::chrono::milliseconds time) { return static_cast<int>(time.count()); }

/// A configuration with these properties. Throws `std::runtime_error` if librdkafka refuses one.
conf_ptr make_conf(const properties& settings);

/// A client, which connects in the background. Throws `std::runtime_error` if librdkafka refuses `conf`.
client_ptr make_client(rd_kafka_type_t type, conf_ptr conf);

/// False too if the cluster has never answered `client`, and does not within `wait`.
bool is_embedded_broker(rd_kafka_t& client, std::chrono::milliseconds wait = std::chrono::seconds{5});

/// A list of these partitions, with no offsets.
list_ptr make_list(std::span<const topic_partition> partitions);

/// The elements of `list`.
inline std::span<rd_kafka_topic_partition_t> elements(const rd_kafka_topic_partition_list_t& list) {
  return {list.elems, static_cast<std::size_t>(list.cnt)};
}

/// The partitions that `list` names.
std::vector<topic_partition> partitions_in(const rd_kafka_topic_partition_list_t& list);

/// Queues a copy of `record`; its delivery report carries `opaque`. Never blocks. `partition` is for a record that
/// names none.
rd_kafka_resp_err_t produce(rd_kafka_t& producer, const core::packed_output& record, void* opaque,
                            std::int32_t partition = RD_KAFKA_PARTITION_UA);

/// What `delivery_error` gives for a record that may not have been written, though librdkafka says that it was.
inline constexpr rd_kafka_resp_err_t unconfirmed_write = RD_KAFKA_RESP_ERR__INCONSISTENT;

/// How a record's delivery ended. Use it in place of the report's own `err`: librdkafka takes a batch that failed for
/// written once a later one succeeds. But a broker accepts any batch as a producer's first in a partition, so the
/// earlier one is lost if it met a leader that was not ready, as in a new topic.
rd_kafka_resp_err_t delivery_error(const rd_kafka_message_t& report);

/// Why a record was not written, in words.
const char* delivery_problem(rd_kafka_resp_err_t error);

}  // namespace troupe::kafka

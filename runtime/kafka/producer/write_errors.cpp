#include "kafka/producer/write_errors.hpp"

#include <fmt/core.h>

#include "core/attempt/outputs.hpp"

namespace troupe::kafka {

core::write_fault fault_of(rd_kafka_resp_err_t error) {
  switch (error) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return core::write_fault::too_large;
    case RD_KAFKA_RESP_ERR_INVALID_RECORD:
    case RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP:
    case RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD:
      return core::write_fault::invalid;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:  // More likely a topic with too few partitions than a wrong number.
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_INVALID_MSG:  // A batch was damaged on its way.
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_COMPRESSION_TYPE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_FOR_MESSAGE_FORMAT:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:  // If only its own partition is down, the others must go on.
      return core::write_fault::topic;
    default:
      return core::write_fault::cluster;
  }
}

core::delivery_report report_of(std::uint64_t delivery_id, rd_kafka_resp_err_t error) {
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return {delivery_id};
  core::delivery_report report{delivery_id, delivery_problem(error), fault_of(error)};
  if (report.fault == core::write_fault::too_large) {
    report.error = "it is too large; raise the topic's max.message.bytes";
  } else if (error == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART || error == RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC) {
    report.error = "the topic does not exist; create it";
  } else if (error == RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION) {
    report.error = "the topic has no such partition; give it more";
  } else if (error == RD_KAFKA_RESP_ERR_INVALID_TIMESTAMP) {
    report.error = "its timestamp is beyond the topic's message.timestamp.before.max.ms or after.max.ms";
  } else if (error == RD_KAFKA_RESP_ERR__MSG_TIMED_OUT) {
    report.error = fmt::format("it had no acknowledgement in time; {}", core::fix_for_silence);
  }
  return report;
}

}  // namespace troupe::kafka

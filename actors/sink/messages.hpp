// How to start the Kafka sink and the queues of the user's sinks, and the messages that they take.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "actors/handler/messages.hpp"
#include "core/messages/pending_output.hpp"

namespace troupe::core {

/// Items of one partition, in the order of their lanes, each with its receipt.
struct item_run {
  std::vector<receipt> receipts;
  std::vector<std::shared_ptr<const void>> values;
};
/// For one sink of the user's.
struct items_sent {
  partition_address source;
  const route_plan* route;  ///< Says how often an item is tried.
  item_run items;
};
/// Write what is queued without lingering: someone is waiting for it.
struct flush_items {};
/// This partition makes no more items until some are written.
struct out_of_credit {
  partition_address source;
};
/// As `suspects_blamed`, for this route's items.
struct items_blamed {
  const route_plan* route;
};

struct sink_queue_message : std::variant<items_sent, flush_items, out_of_credit, handler_event, items_blamed> {
  using variant::variant;
};

/// In the order of their lanes.
struct outputs_emitted {
  partition_address source;
  std::shared_ptr<const topic_partition> name;
  std::vector<pending_output> outputs;
};
/// Why a batch was not written.
enum class write_fault : std::uint8_t {
  cluster,    ///< The brokers were away or busy, or the producer has failed.
  topic,      ///< No record can be written to the topic or the partition, until someone mends that.
  too_large,  ///< Its size.
  invalid,    ///< One of its records.
};
/// From the producer: how one `produce_order` entry ended.
struct delivery_report {
  std::uint64_t delivery_id;
  std::string error{};  ///< Empty once the brokers have the record.
  write_fault fault = write_fault::cluster;
  packing travelled = packing::batched;
};
struct deliveries {
  std::vector<delivery_report> reports;
};
/// The answer to `prepare_topic`.
struct topic_prepared {
  std::string topic;
  std::int32_t partitions = 0;
  std::string error{};  ///< Why it is missing and could not be created.
};

struct kafka_sink_message : std::variant<outputs_emitted, deliveries, topic_prepared> {
  using variant::variant;
};

/// It must have the sink's `queue` address.
std::unique_ptr<actor> make_sink_queue(plan_ptr plan, const sink_plan& sink);
/// For `registered::kafka_sink`.
std::unique_ptr<actor> make_kafka_sink(plan_ptr plan);

}  // namespace troupe::core

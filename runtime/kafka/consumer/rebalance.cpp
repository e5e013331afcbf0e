#include "kafka/consumer/rebalance.hpp"

#include <string_view>
#include <utility>

namespace troupe::kafka {
namespace {

bool is_cooperative(rd_kafka_t& client) {
  const char* protocol = rd_kafka_rebalance_protocol(&client);
  return protocol != nullptr && std::string_view{protocol} == "COOPERATIVE";
}

}  // namespace

rd_kafka_resp_err_t answer_assignment(rd_kafka_t& client) {
  if (!is_cooperative(client)) return rd_kafka_assign(&client, make_list({}).get());
  return rd_kafka_error_code(error_ptr{rd_kafka_incremental_assign(&client, make_list({}).get())}.get());
}

rd_kafka_resp_err_t answer_revoke(rd_kafka_t& client) {
  if (!is_cooperative(client)) return rd_kafka_assign(&client, nullptr);
  return rd_kafka_error_code(error_ptr{rd_kafka_incremental_unassign(&client, make_list({}).get())}.get());
}

bool has_member_epoch(rd_kafka_t& client) {
  const group_metadata_ptr group{rd_kafka_consumer_group_metadata(&client)};
  return group && rd_kafka_consumer_group_metadata_generation_id(group.get()) > 0;
}

event_ptr last_rebalance(rd_kafka_t& client, rd_kafka_queue_t& events, event_ptr first,
                         const std::function<void(rd_kafka_event_t&)>& passed) {
  rd_kafka_rebalance_protocol(&client);  // A round trip, so the close has had its effect.
  event_ptr newest = std::move(first);
  while (event_ptr next{rd_kafka_queue_poll(&events, 0)}) {
    if (is_rebalance(*next)) std::swap(newest, next);
    passed(*next);
  }
  return newest;
}

}  // namespace troupe::kafka

#include "kafka/last_rebalance.hpp"

#include <utility>

namespace troupe::kafka {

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

#include "kafka/subscriber.hpp"

#include "kafka/subscription.hpp"

namespace troupe::kafka {
namespace {

constexpr std::chrono::seconds search_interval{3};

}  // namespace

subscriber::subscriber(const core::blueprint_ptr& plan, const properties& settings, const properties& producer_settings,
                       reporter& reports)
    : plan_{plan}, scout_{plan, producer_settings, reports}, is_static_and_classic_{is_static_and_classic(settings)} {}

void subscriber::restart() {
  subscribed_with_.reset();
  was_assigned_ = false;
  next_search_ = {};
}

// A classic group gives a static member its old partitions back, whatever it subscribes to. So a topic that is new to
// the group is added only afterwards, as a change.
std::function<subscriber::retry_topics()> subscriber::begin_search(rd_kafka_t& client,
                                                                   std::vector<topic_partition> assigned) {
  next_search_ = core::never;
  return [this, &client, known_only = is_static_and_classic_ && !was_assigned_, assigned = std::move(assigned)] {
    retry_topics found = scout_.look(client, assigned);
    if (known_only) retry_scout::keep_committed(client, found);
    return found;
  };
}

rd_kafka_resp_err_t subscriber::subscribe(rd_kafka_t& client, retry_topics found, core::time_point now) {
  put_off(now);
  if (subscribed_with_ == found) return RD_KAFKA_RESP_ERR_NO_ERROR;
  subscribed_with_ = std::move(found);
  return rd_kafka_subscribe(&client, subscription_of(*plan_, *subscribed_with_).get());
}

void subscriber::put_off(core::time_point now) { next_search_ = now + search_interval; }

}  // namespace troupe::kafka

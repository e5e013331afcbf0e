#include "kafka/tools/embedded_broker.hpp"

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <vector>

#include "kafka/client/handles.hpp"

// It compiles only after rdkafka.h.
#include <librdkafka/rdkafka_mock.h>

namespace troupe::kafka {
namespace {

void check_mock(rd_kafka_resp_err_t error, std::string_view action) {
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return;
  throw std::runtime_error{fmt::format("the embedded broker cannot {}: {}", action, rd_kafka_err2str(error))};
}

/// The mock needs a client to belong to. This one connects to nothing, and would log a warning about that.
client_ptr make_host() {
  auto conf = make_conf({});
  rd_kafka_conf_set_log_cb(conf.get(), nullptr);
  return make_client(RD_KAFKA_PRODUCER, std::move(conf));
}

}  // namespace

struct embedded_broker::state {
  int nodes = 0;
  client_ptr host;
  owned<rd_kafka_mock_cluster_t, rd_kafka_mock_cluster_destroy> cluster;
};

embedded_broker::embedded_broker(int nodes) : state_{std::make_unique<state>()} {
  if (nodes < 1) throw std::runtime_error{fmt::format("the embedded broker needs at least 1 node, not {}", nodes)};
  state_->nodes = nodes;
  state_->host = make_host();
  state_->cluster.reset(rd_kafka_mock_cluster_new(state_->host.get(), nodes));
  if (!state_->cluster) throw std::runtime_error{"the embedded broker cannot listen on a loopback port"};
  // By default a first join, and each step of a handover, would take 3 s.
  rd_kafka_mock_group_initial_rebalance_delay_ms(state_->cluster.get(), 0);
  rd_kafka_mock_set_group_consumer_heartbeat_interval_ms(state_->cluster.get(), 200);
}

embedded_broker::~embedded_broker() = default;

std::string embedded_broker::bootstrap() const { return rd_kafka_mock_cluster_bootstraps(state_->cluster.get()); }

void embedded_broker::create_topic(const std::string& name, int partitions) {
  if (partitions < 1) throw std::runtime_error{fmt::format("a topic needs at least 1 partition, not {}", partitions)};
  check_mock(rd_kafka_mock_topic_create(state_->cluster.get(), name.c_str(), partitions, state_->nodes),
             fmt::format("create the topic {}", name));
}

void embedded_broker::down() {
  for (int node = 1; node <= state_->nodes; ++node) {
    check_mock(rd_kafka_mock_broker_set_down(state_->cluster.get(), node), "go down");
  }
}

void embedded_broker::up() {
  for (int node = 1; node <= state_->nodes; ++node) {
    check_mock(rd_kafka_mock_broker_set_up(state_->cluster.get(), node), "come up");
  }
}

void embedded_broker::set_latency(std::chrono::milliseconds round_trip) {
  for (int node = 1; node <= state_->nodes; ++node) {
    check_mock(rd_kafka_mock_broker_set_rtt(state_->cluster.get(), node, static_cast<int>(round_trip.count())),
               "delay its answers");
  }
}

void embedded_broker::push_errors(request kind, std::span<const broker_error> errors) {
  std::vector<rd_kafka_resp_err_t> codes;
  for (const broker_error each : errors) codes.push_back(static_cast<rd_kafka_resp_err_t>(each));
  rd_kafka_mock_push_request_errors_array(state_->cluster.get(), static_cast<std::int16_t>(kind), codes.size(),
                                          codes.data());
}

void embedded_broker::push_errors(request kind, broker_error error, int times) {
  push_errors(kind, std::vector(static_cast<std::size_t>(times), error));
}

}  // namespace troupe::kafka

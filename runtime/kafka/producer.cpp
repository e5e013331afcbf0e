#include "kafka/producer.hpp"

#include <algorithm>
#include <atomic>
#include <bit>
#include <stdexcept>
#include <thread>

#include "core/pacer.hpp"
#include "kafka/topic_maker.hpp"
#include "workers/inbox.hpp"
#include "workers/serial_queue.hpp"
#include "workers/thread_name.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr auto pause_after_fatal_error = 1s;

}  // namespace

class producer::loop {
 public:
  loop(properties settings, core::post_office actors, reporter reports)
      : settings_{std::move(settings)},
        actors_{std::move(actors)},
        reports_{std::move(reports)},
        topics_{settings_, reports_},
        thread_{[this] { run(); }} {}
  loop(const loop&) = delete;
  loop& operator=(const loop&) = delete;
  loop(loop&&) = delete;
  loop& operator=(loop&&) = delete;

  ~loop() {
    closing_ = true;
    inbox_.ring();
    thread_.join();
    admin_.drain();
  }

  void post(core::produce_order order) { inbox_.post(std::move(order)); }

  void post(core::drop_unsent /*unused*/) {
    dropping_ = true;
    inbox_.ring();
  }

  void post(core::prepare_topic request) {
    admin_.post([this, request = std::move(request)] {
      if (!closing_) actors_.send(core::cast::kafka_sink, topics_.prepare(request));
    });
  }

 private:
  void run() {
    workers::name_this_thread("troupe-producer");
    while (!closing_) {
      const core::time_point now = clock::now();
      const auto wait = std::clamp(pacer_.next_release(), now, now + 1s) - now;
      take_orders(std::chrono::ceil<std::chrono::milliseconds>(wait));
      const bool dropping = dropping_.exchange(false);
      if (dropping) take_orders(0ms);  // One may have come just before the flag.
      send(dropping ? pacer_.release_all(clock::now()) : pacer_.release(clock::now()));
      if (dropping && client_) disconnect();
      if (client_) serve_events();
      if (client_ && rd_kafka_fatal_error(client_.get(), nullptr, 0) != RD_KAFKA_RESP_ERR_NO_ERROR) {
        pause_for(fatal_error_of(*client_));
        disconnect();
      }
      if (!reports_due_.reports.empty()) actors_.send(core::cast::kafka_sink, std::exchange(reports_due_, {}));
    }
    if (client_) disconnect();
  }

  void take_orders(std::chrono::milliseconds wait) {
    for (core::produce_order& order : inbox_.take(wait)) pacer_.add(std::move(order));
  }

  void send(const core::produce_order& wave) {
    if (!client_ && !wave.records.empty() && clock::now() >= reconnect_at_) connect();
    for (const auto& [ticket, record] : wave.records) {
      if (!client_) {
        report(record->topic, {ticket, trouble_});
      } else if (const auto error = produce(*client_, *record, std::bit_cast<void*>(ticket))) {
        report(record->topic, report_of(ticket, error));
      }
    }
  }

  void report(std::string_view topic, core::delivery_report result) {
    pacer_.answered(topic, result.ticket);
    reports_due_.reports.push_back(std::move(result));
  }

  void serve_events() {
    while (const event_ptr event{rd_kafka_queue_poll(events_.get(), 0)}) {
      if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_DR) {
        while (const rd_kafka_message_t* message = rd_kafka_event_message_next(event.get())) {
          report(rd_kafka_topic_name(message->rkt),
                 report_of(std::bit_cast<std::uint64_t>(message->_private), delivery_error(*message)));
        }
      } else if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR &&
                 rd_kafka_event_error_is_fatal(event.get()) == 0) {
        reports_.report(rd_kafka_event_error(event.get()), rd_kafka_event_error_string(event.get()));
      }
    }
  }

  void connect() {
    try {
      client_ = reports_.make_client(RD_KAFKA_PRODUCER, settings_, RD_KAFKA_EVENT_DR);
    } catch (const std::runtime_error& error) {
      return pause_for(error.what());
    }
    events_.reset(rd_kafka_queue_get_main(client_.get()));
    ring_on_events(*events_, inbox_);
  }

  // Every record still gets its report, so the sink sends it again.
  void disconnect() {
    do {
      rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
      serve_events();
    } while (!closing_ && rd_kafka_outq_len(client_.get()) > 0);
    events_.reset();
    client_.reset();
  }

  void pause_for(const std::string& why) {
    trouble_ = "the producer failed: " + why;
    reconnect_at_ = clock::now() + pause_after_fatal_error;
    reports_.log({log_level::error, trouble_ + "; Troupe makes a new one", "producer"});
  }

  properties settings_;
  core::post_office actors_;
  reporter reports_;
  workers::inbox<core::produce_order> inbox_;
  std::atomic<bool> closing_{false};
  std::atomic<bool> dropping_{false};
  topic_maker topics_;
  workers::serial_queue admin_{"troupe-admin"};
  client_ptr client_;
  queue_ptr events_;
  core::pacer pacer_;
  core::deliveries reports_due_;
  std::string trouble_;
  core::time_point reconnect_at_{};
  std::thread thread_;
};

producer::producer(properties settings, core::post_office actors, std::function<void(const core::log_line&)> log)
    : loop_{std::make_unique<loop>(std::move(settings), std::move(actors), reporter{std::move(log)})} {}

producer::~producer() = default;

void producer::post(core::producer_message message) {
  std::visit([this](auto& request) { loop_->post(std::move(request)); },
             static_cast<core::producer_message::variant&>(message));
}

}  // namespace troupe::kafka

#include "kafka/producer/producer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <map>
#include <set>
#include <stdexcept>
#include <thread>

#include "kafka/admin/topic_maker.hpp"
#include "kafka/producer/batch_sizes.hpp"
#include "kafka/producer/compression.hpp"
#include "kafka/producer/output_queuer.hpp"
#include "kafka/producer/pacer.hpp"
#include "kafka/producer/write_errors.hpp"
#include "workers/message_queue.hpp"
#include "workers/serial_queue.hpp"
#include "workers/thread_name.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr auto pause_after_fatal_error = 1s;
// In place of a `batch.size`, these stand for the clients that give each record a batch of its own.
constexpr std::size_t alone = 1;
constexpr std::size_t alone_and_compressed = 0;

// From the admin thread.
struct limit_found {
  std::string topic;
  topic_maker::finding finding;
};

}  // namespace

class producer::loop {
 public:
  loop(properties settings, core::plan_ptr plan, core::message_sender actors, reporter reports)
      : settings_{std::move(settings)},
        plan_{std::move(plan)},
        actors_{std::move(actors)},
        reports_{std::move(reports)},
        topics_{settings_, reports_, closing_},
        thread_{[this] { run(); }} {}
  loop(const loop&) = delete;
  loop& operator=(const loop&) = delete;
  loop(loop&&) = delete;
  loop& operator=(loop&&) = delete;

  ~loop() {
    closing_ = true;
    messages_.ring();
    thread_.join();
    admin_.drain();
  }

  void post(core::produce_order order) { messages_.post(std::move(order)); }

  void post(core::drop_unsent /*unused*/) {
    dropping_ = true;
    messages_.ring();
  }

  void post(core::prepare_topic request) {
    admin_.post([this, request = std::move(request)] {
      if (!closing_) actors_.send(core::registered::kafka_sink, topics_.prepare(request));
    });
  }

 private:
  // A client with one `batch.size`.
  struct link {
    client_ptr client;
    queue_ptr events;
  };

  void run() {
    workers::name_this_thread("troupe-producer");
    while (!closing_) {
      const core::time_point now = clock::now();
      const auto wait = std::clamp(pacer_.next_release(), now, now + 1s) - now;
      take_mail(std::chrono::ceil<std::chrono::milliseconds>(wait));
      if (dropping_.exchange(false)) drop_unsent();
      for (const auto& [size, each] : links_) serve_events(each);
      std::erase_if(links_, [this](const auto& entry) { return disconnect_if_failed(entry.second); });
      sizes_.add(pacer_.release(clock::now()), clock::now());
      for (std::string& topic : sizes_.take_questions()) ask_for_limit(std::move(topic));
      for (const auto& [size, wave] : sizes_.release()) send(size, wave);
      if (!reports_due_.reports.empty()) actors_.send(core::registered::kafka_sink, std::exchange(reports_due_, {}));
    }
    for (const auto& [size, each] : std::exchange(links_, {})) purge(each);
  }

  void take_mail(std::chrono::milliseconds wait) {
    for (auto& mail : messages_.take(wait)) {
      std::visit(core::overloaded{[this](core::produce_order& order) { pacer_.add(std::move(order)); },
                                  [this](const limit_found& found) { learn(found); }},
                 mail);
    }
  }

  void ask_for_limit(std::string topic) {
    admin_.post([this, topic = std::move(topic)] {
      if (!closing_) messages_.post(limit_found{topic, topics_.prepare_to_write(topic, plan_->model_of(topic))});
    });
  }

  void learn(const limit_found& found) {
    const auto& [limits, is_missing] = found.finding;
    plan_->rules->learn(found.topic, limits);
    std::size_t size = usual_batch_size(settings_);
    if (limits) {
      size = batch_size_within(limits->bytes, size);
    } else if (!settings_.contains("batch.size")) {
      size = core::cautious_batch_size;
      if (!is_missing && unreadable_.insert(found.topic).second) {
        reports_.log({log_level::info,
                      fmt::format("this user may not read the max.message.bytes of {}, so its batches are kept to {} "
                                  "bytes; for more speed, grant DESCRIBE_CONFIGS or set batch.size",
                                  found.topic, size)});
      }
    }
    sizes_.learn(found.topic, size, clock::now() + found.finding.lifetime());
  }

  void drop_unsent() {
    take_mail(0ms);  // An order may have come just before the flag.
    sizes_.add(pacer_.release_all(clock::now()), clock::now());
    for (const auto& [delivery_id, record, how] : sizes_.drop().records) {
      pacer_.answered(record.topic(), delivery_id);
      reports_due_.reports.push_back(report_of(delivery_id, RD_KAFKA_RESP_ERR__PURGE_QUEUE));
    }
    for (const auto& [size, each] : std::exchange(links_, {})) purge(each);
  }

  // A wave is one topic's.
  void send(std::size_t batch_size, const core::produce_order& wave) {
    const std::string_view topic = wave.records.front().record.topic();
    output_queuer queuer{[&](void* id, rd_kafka_resp_err_t error) {
      report(topic, report_of(std::bit_cast<std::uint64_t>(id), error));
    }};
    for (const core::outgoing& each : wave.records) {
      const core::packing how = packing_of(each);
      if (how != core::packing::batched) unbatched_.insert({each.delivery_id, {each.delivery_id, each.record, how}});
      rd_kafka_t* client = client_for(how == core::packing::batched ? batch_size
                                      : how == core::packing::alone ? alone
                                                                    : alone_and_compressed);
      if (client == nullptr) {
        report(topic, {each.delivery_id, trouble_});
      } else {
        queuer.add(*client, each.record, std::bit_cast<void*>(each.delivery_id));
      }
    }
    queuer.flush();
  }

  // The topic's limits have been read by now, if they can be.
  [[nodiscard]] core::packing packing_of(const core::outgoing& next) const {
    if (next.how != core::packing::doubtful) return next.how;
    return plan_->foresee(next.record) == core::forecast::taken ? core::packing::batched : core::packing::alone;
  }

  void report(std::string_view topic, core::delivery_report result) {
    if (const auto sent = unbatched_.extract(result.delivery_id)) {
      result.travelled = sent.mapped().how;
      if (result.error.empty() && result.travelled == core::packing::alone)
        plan_->rules->note_taken(sent.mapped().record);
    }
    pacer_.answered(topic, result.delivery_id);
    sizes_.answered(topic, !result.error.empty());
    reports_due_.reports.push_back(std::move(result));
  }

  void serve_events(const link& from) {
    while (const event_ptr event{rd_kafka_queue_poll(from.events.get(), 0)}) {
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

  // Null while none can be made.
  rd_kafka_t* client_for(std::size_t batch_size) {
    auto found = links_.find(batch_size);
    if (found == links_.end() && clock::now() >= reconnect_at_) {
      connect(batch_size);
      found = links_.find(batch_size);
    }
    return found == links_.end() ? nullptr : found->second.client.get();
  }

  void connect(std::size_t batch_size) {
    properties own = batch_size == alone_and_compressed ? with_best_compression(settings_) : settings_;
    own["batch.size"] = std::to_string(std::clamp(batch_size, alone, plan_->tuning.largest_output));
    own["message.max.bytes"] = "1000000000";  // The topic decides whether a large dead letter fits.
    if (batch_size <= alone) own["batch.num.messages"] = "1";
    own["allow.auto.create.topics"] = "false";
    try {
      client_ptr client =
          reports_.make_client(RD_KAFKA_PRODUCER, output_queuer::make_producer_conf(own), RD_KAFKA_EVENT_DR);
      queue_ptr events{rd_kafka_queue_get_main(client.get())};
      ring_on_events(*events, messages_);
      links_[batch_size] = {std::move(client), std::move(events)};
    } catch (const std::runtime_error& error) {
      pause_for(error.what());
    }
  }

  bool disconnect_if_failed(const link& which) {
    if (rd_kafka_fatal_error(which.client.get(), nullptr, 0) == RD_KAFKA_RESP_ERR_NO_ERROR) return false;
    pause_for(fatal_error_of(*which.client));
    purge(which);
    return true;
  }

  // Every record still gets its report, so the sink sends it again.
  void purge(const link& which) {
    do {
      rd_kafka_purge(which.client.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
      serve_events(which);
    } while (!closing_ && rd_kafka_outq_len(which.client.get()) > 0);
  }

  void pause_for(const std::string& why) {
    trouble_ = "the producer failed: " + why;
    reconnect_at_ = clock::now() + pause_after_fatal_error;
    reports_.log({log_level::error, trouble_ + "; Troupe makes a new one", "producer"});
  }

  properties settings_;
  core::plan_ptr plan_;
  core::message_sender actors_;
  reporter reports_;
  workers::message_queue<std::variant<core::produce_order, limit_found>> messages_;
  std::atomic<bool> closing_{false};
  std::atomic<bool> dropping_{false};
  topic_maker topics_;
  workers::serial_queue admin_{"troupe-admin"};
  std::map<std::size_t, link> links_;
  std::map<std::uint64_t, core::outgoing> unbatched_;  // In flight, by id.
  core::pacer pacer_;
  core::batch_sizes sizes_;
  std::set<std::string> unreadable_;  // Topics whose limit this user may not read.
  core::deliveries reports_due_;
  std::string trouble_;
  core::time_point reconnect_at_{};
  std::thread thread_;
};

producer::producer(properties settings, core::plan_ptr plan, core::message_sender actors,
                   std::function<void(const core::log_line&)> log)
    : loop_{std::make_unique<loop>(std::move(settings), std::move(plan), std::move(actors), reporter{std::move(log)})} {
}

producer::~producer() = default;

void producer::post(core::producer_message message) {
  std::visit([this](auto& request) { loop_->post(std::move(request)); },
             static_cast<core::producer_message::variant&>(message));
}

}  // namespace troupe::kafka

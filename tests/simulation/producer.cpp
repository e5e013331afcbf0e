#include "simulation/producer.hpp"

#include "actors/sink/messages.hpp"

namespace troupe::seeded {

using worker = machine::worker;

void producer::take(core::producer_message message) {
  machine_.when_linked(worker::producer, [this, message = std::move(message)] {
    if (const auto* order = std::get_if<core::produce_order>(&message)) {
      for (const auto& [delivery_id, record, how] : order->records) write(delivery_id, record.unpack(), how);
    } else if (const auto* request = std::get_if<core::prepare_topic>(&message)) {
      prepare(request->topic);
    } else {
      world_.fail(promise::bounded, "outputs that nobody waits for have piled up, far beyond what a run writes");
    }
  });
}

void producer::write(std::uint64_t delivery_id, const output& record, core::packing how) {
  core::delivery_report report{delivery_id};
  if (refuses(record.topic) || world_.strikes(fault::refused_output, 60)) {
    report.error = "the broker refuses it";
  } else if (how == core::packing::batched && world_.strikes(fault::refused_output, 100)) {
    report = {delivery_id, "its batch is too large", core::write_fault::too_large};
  }
  const bool stored = report.error.empty();
  const machine::action acknowledge = outside_.audit.record_released(record, stored);
  if (stored) {
    outside_.logs.cluster.append(record);
    outside_.effects.check_new_outputs();
    if (core::is_retry_topic(record.topic)) outside_.logs.on_news();
  }
  machine_.after(world_.random.between(0ms, 25ms), worker::producer, [this, report, stored, acknowledge] {
    if (stored) acknowledge();
    machine_.actors.send(core::registered::kafka_sink, core::deliveries{{report}});
  });
}

void producer::prepare(const std::string& topic) {
  const core::topic_prepared answer{topic, 1, refuses(topic) ? "the broker refuses it" : ""};
  machine_.after(world_.random.between(0ms, 25ms), worker::producer,
                 [this, answer] { machine_.actors.send(core::registered::kafka_sink, answer); });
}

}  // namespace troupe::seeded

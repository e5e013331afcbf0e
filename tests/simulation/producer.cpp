#include "simulation/producer.hpp"

#include <algorithm>

#include "actors/sink/messages.hpp"
#include "core/formats/dead_letter.hpp"
#include "core/plan/group_topics.hpp"
#include "simulation/labels.hpp"

namespace troupe::seeded {
namespace {

using worker = machine::worker;

std::string_view header_of(const output& record, std::string_view name) {
  return *std::ranges::find(record.headers, name, &header::name)->value;
}

std::size_t number_in_header(const output& record, std::string_view name) { return number_in(header_of(record, name)); }

}  // namespace

void producer::take(core::producer_message message) {
  machine_.when_linked(worker::producer, [this, message = std::move(message)] {
    if (const auto* order = std::get_if<core::produce_order>(&message)) {
      for (const auto& [delivery_id, record, how] : order->records) write(delivery_id, *record, how);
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
  const machine::action acknowledge = record.topic.ends_with(core::dead_letter_suffix) ? audit_dead_letter(record)
                                      : core::is_retry_topic(record.topic)             ? audit_copy(record, stored)
                                                                                       : audit_output(record, stored);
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

machine::action producer::audit_output(const output& record, bool stored) {
  call_history& origin = audit_.call(number_in(*record.value));
  audit_.output_released(origin);
  if (stored) audit_.output_stored(origin, destination::topic);
  return [this, &origin] { audit_.output_acknowledged(origin, destination::topic); };
}

machine::action producer::audit_dead_letter(const output& record) {
  assignment_history& under = audit_.assignment(number_in_header(record, assignment_header));
  record_history& original = under.records.at(static_cast<std::int64_t>(number_in_header(record, offset_header)));
  if (header_of(record, "kafka_dlt-exception-fqcn") == "troupe::quarantine") {
    audit_.verdict_released(under, original);
  } else {
    audit_.dead_letter_released(under, original);
  }
  return [this, &under, &original] { audit_.dead_letter_acknowledged(under, original); };
}

machine::action producer::audit_copy(const output& record, bool stored) {
  assignment_history& under = audit_.assignment(number_in_header(record, assignment_header));
  record_history& original = under.records.at(static_cast<std::int64_t>(number_in_header(record, offset_header)));
  audit_.copy_released(under, original, logs_.partitions.at(logs_.index_of({record.topic, 0})).tier);
  if (stored) logs_.append_copy(*original.what, record, original.last_call_at);
  return [this, &under, &original] { audit_.copy_acknowledged(under, original); };
}

bool producer::refuses(const std::string& topic) const {
  return world_.refused_topics.contains(topic) || (world_.obstacles_stand && world_.plan.first_output_topic_stuck &&
                                                   topic == world_.plan.routes.front().output_topic());
}

}  // namespace troupe::seeded

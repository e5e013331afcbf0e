// Where a partition's outputs, sink items and state writes go.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "actors/partition/partition_context.hpp"
#include "actors/partition/pending_effects.hpp"
#include "actors/sink/messages.hpp"

namespace troupe::core {

/// Passes on what a successful attempt has made, and tells the mailbox when that is written. Items go to their sinks.
/// Outputs go to the Kafka sink, unless they must become durable together with the progress: those wait in `pending`.
class effect_router : private detail::pinned {
 public:
  /// Why the sinks should not wait for their batches to fill.
  enum class urgency : std::uint8_t { none, out_of_credit, someone_waits };

  effect_router(partition_context& own, partition_start& given);

  void add(slot which, effects&& made);
  void add(slot which, sole_effect&& made) {
    if (auto* output = std::get_if<packed_output>(&made)) add(which, std::move(*output), output_kind::emitted);
    if (auto* item = std::get_if<sink_item>(&made)) add_item(which, std::move(*item));
  }
  void add(slot which, packed_output made, output_kind kind);
  /// Writes `letter` in place of a refused output, whose receipt it takes over.
  void replace(const receipt& refused, packed_output letter);
  /// The inbox is to keep the record's outputs, though it finishes.
  void keep_outbox(slot which) { outboxes_.erase(which); }
  void acknowledge(const receipt& written);
  void on(const outputs_written& written, turn& t);
  /// Sends all that was added since the last call.
  void send(turn& t);
  /// Tells the sinks that have its items.
  void hurry_sinks(urgency hurry, turn& t);

  /// Whether a sink may be at work on an item.
  [[nodiscard]] bool has_unwritten_items() const { return unwritten_items_ > 0; }
  /// Once someone has waited `time_for_stragglers` for those, they no longer count. Returns whether that is now.
  [[nodiscard]] bool gives_up_on_items(bool someone_waits, time_point now);
  [[nodiscard]] time_point next_wake() const { return items_deadline_; }

  /// Null for a route whose effects leave at once.
  [[nodiscard]] pending_effects* pending() const { return pending_.get(); }
  /// Whether all that was sent has been acknowledged.
  [[nodiscard]] bool is_idle() const { return sent_bytes_ == 0; }
  /// What the effects hold of the budget.
  [[nodiscard]] std::int64_t bytes() const { return sent_bytes_ + (pending_ ? pending_->bytes() : 0); }
  /// How many records the inbox has skipped.
  [[nodiscard]] std::uint64_t duplicates() const { return duplicates_; }

 private:
  void add_item(slot which, sink_item made);
  [[nodiscard]] receipt expect(slot which, std::int64_t cost, std::uint32_t item_round = 0);
  void on_finished(slot which);

  partition_context& own_;
  std::unique_ptr<pending_effects> pending_;
  std::int64_t sent_bytes_ = 0;
  std::uint32_t item_round_ = 1;     // Items of earlier rounds are overdue.
  std::size_t unwritten_items_ = 0;  // Of this round.
  time_point items_deadline_ = never;
  std::vector<pending_output> unsent_outputs_;
  std::vector<item_run> unsent_items_;                           // By the index of the sink.
  std::map<address<sink_queue_message>, bool> lingering_sinks_;  // Whether each was told `out_of_credit`.
  absl::flat_hash_map<slot, std::string> outboxes_;  // The ids of unfinished records whose outputs the inbox keeps.
  std::vector<std::string> delivered_outboxes_;
  std::uint64_t duplicates_ = 0;
};

}  // namespace troupe::core

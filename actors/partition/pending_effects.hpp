// Keeps a partition's outputs and state writes until they can become durable together with its progress.
#pragma once

#include <absl/container/flat_hash_map.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "actors/committer/messages.hpp"
#include "core/attempt/call_environment.hpp"
#include "core/offsets/offset_tracker.hpp"
#include "core/state/partition_state.hpp"

namespace troupe::core {

/// A record's effects join the open step at the moment when it counts as finished, so a step and a snapshot of the
/// offsets always match. A subclass makes one step at a time durable. If that fails, the partition must rewind.
class pending_effects : public detail::pinned {
 public:
  /// Why the partition must rewind.
  struct setback {
    std::string why;
    bool own_fault;  ///< Starting again at once would fail again.
  };

  /// Null for a route that needs none.
  static std::unique_ptr<pending_effects> make(const environment_ptr& environment, const topic_partition& source,
                                               partition_start& given);

  /// These four take effects of a record that is not finished yet.
  void hold(slot which, pending_output made);
  void hold(slot which, state_writes made);
  void hold(slot which, std::string outbox_id);
  void hold(slot which, const census& change) { effects_of(which).population += change; }
  void finish(slot which);
  /// Takes effects that belong to no record.
  void add_own(state_writes writes, std::optional<pending_output> made = std::nullopt);

  /// Fills in the progress that Kafka may get, and the outputs that must commit with it.
  virtual void report(const offset_tracker& offsets, progress_report& into) = 0;
  virtual void on(const transaction_ended& ended, turn& t) = 0;
  virtual void on(const state_written& written, turn& t) = 0;
  /// The Kafka sink has written an output that it got from here.
  virtual void acknowledge(turn& /*t*/) {}
  /// With `hurry`, it does not wait for the next regular commit.
  virtual void advance(const offset_tracker& offsets, bool hurry, turn& t) = 0;
  [[nodiscard]] virtual time_point next_wake() const { return never; }
  /// Whether one more commit would make all that is finished durable.
  [[nodiscard]] virtual bool settled() const { return true; }

  /// A step that takes this long is shown as what the partition waits for.
  static constexpr std::chrono::seconds slow_step{5};
  /// Whether the store has had a write for that long. It cannot be given up, since it may yet take effect.
  [[nodiscard]] bool write_hangs(time_point now) const { return writing() && now >= step_began_ + slow_step; }
  /// Where the group's offset stands, if a step has held it back for that long.
  [[nodiscard]] virtual std::optional<std::int64_t> stuck_at(time_point /*now*/) const { return std::nullopt; }

  /// As of the last step that has begun.
  [[nodiscard]] const census& population() const { return population_; }
  /// Whether a handler has written state that the store lacks.
  [[nodiscard]] bool has_unstored_writes() const { return write_bytes_ > 0; }
  /// What it holds of the budget.
  [[nodiscard]] std::int64_t bytes() const { return output_bytes_held_ + write_bytes_; }
  /// The part of that which waits for its step to begin.
  [[nodiscard]] std::int64_t waiting_bytes() const { return open_.output_bytes + open_.write_bytes; }
  [[nodiscard]] std::optional<setback> reason_to_rewind() const;
  /// The store may have changed, or lack something, through no step taken here.
  void invalidate(std::string why) { setback_ = {std::move(why), false}; }
  /// The progress of the last step that is durable, if it had effects.
  [[nodiscard]] std::optional<progress> take_success() { return std::exchange(success_, std::nullopt); }

 protected:
  struct step {
    std::vector<pending_output> outputs{};
    merged_writes writes{};
    std::vector<std::string> outbox_ids{};
    std::int64_t output_bytes = 0;
    std::int64_t write_bytes = 0;
    bool has_records = false;
    census population{};

    /// Leaves `later` with no effects.
    void take_from(step& later);
  };

  pending_effects(environment_ptr environment, topic_partition source)
      : environment_{std::move(environment)}, source_{std::move(source)} {}

  /// Has the store take `writes` on a thread. `on(state_written)` follows, and must call `end_write`.
  void begin_write(step writes, std::string checkpoint, turn& t);
  /// Returns whether it succeeded.
  bool end_write(const state_written& written);
  [[nodiscard]] bool writing() const { return writing_ != nullptr; }
  /// Returns whether it committed.
  bool end_transaction(const transaction_ended& ended);
  /// Asks for a commit, once until `asked_` is cleared.
  void ask_for_commit(turn& t);

  environment_ptr environment_;
  topic_partition source_;
  step open_;
  std::int64_t output_bytes_held_ = 0;
  std::int64_t write_bytes_ = 0;
  std::optional<progress> success_;
  census population_;
  bool asked_ = false;
  time_point step_began_{};  // With the last `begin_write`.

 private:
  [[nodiscard]] step& effects_of(slot which);
  void add_to(step& own, pending_output made);
  void add_to(step& own, state_writes made);

  slot newest_ = slot::none;  // The last record that had an effect, until it finishes.
  step newest_effects_;
  absl::flat_hash_map<slot, step> unfinished_;  // The others.
  std::shared_ptr<const step> writing_;
  std::optional<setback> setback_;
};

}  // namespace troupe::core

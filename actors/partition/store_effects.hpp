// Pending effects whose steps are writes to a store that all members share.
#pragma once

#include "actors/partition/pending_effects.hpp"

namespace troupe::core {

/// A step saves state, progress and outputs at once. Then its outputs go to Kafka, and only then does the next step
/// replace them in the store, or Kafka hear of its progress.
class store_effects final : public pending_effects {
 public:
  store_effects(environment_ptr environment, topic_partition source, partition_start& given);

  void report(const offset_tracker& offsets, progress_report& into) override;
  void on(const transaction_ended& ended, turn& t) override;
  void on(const state_written& written, turn& t) override;
  void acknowledge(turn& t) override;
  void advance(const offset_tracker& offsets, bool hurry, turn& t) override;
  [[nodiscard]] time_point next_wake() const override { return phase_ == phase::idle && behind_ ? next_save_ : never; }
  [[nodiscard]] bool settled() const override { return phase_ == phase::idle && !behind_ && !inherited_; }
  [[nodiscard]] std::optional<std::int64_t> stuck_at(time_point now) const override;

 private:
  enum class phase : std::uint8_t { idle, saving, delivering };

  void save(step own, progress state, turn& t);
  void end_step(turn& t);

  std::optional<log_id> log_;
  std::uint32_t state_id_;
  phase phase_ = phase::idle;
  std::optional<std::pair<step, progress>> inherited_;  // Until it is saved.
  std::optional<progress> saved_;
  std::optional<progress> delivered_;
  std::vector<pending_output> outputs_;  // Until they are passed on.
  std::int64_t output_bytes_ = 0;
  std::size_t unacknowledged_ = 0;
  bool has_effects_ = false;
  bool behind_ = false;  // The store lacks something, or has outputs that are delivered.
  time_point next_save_{};
};

}  // namespace troupe::core

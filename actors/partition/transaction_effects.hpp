// Pending effects whose steps are Kafka transactions.
#pragma once

#include "actors/partition/pending_effects.hpp"

namespace troupe::core {

/// A step's state writes travel as changelog records, and reach the store after the commit. One more record says which
/// progress they belong to.
class transaction_effects final : public pending_effects {
 public:
  transaction_effects(environment_ptr environment, topic_partition source, const partition_start& given);

  void report(const offset_tracker& offsets, progress_report& into) override;
  void on(const transaction_ended& ended, turn& t) override;
  void on(const state_written& written, turn& /*t*/) override { end_write(written); }
  void advance(const offset_tracker& offsets, bool hurry, turn& t) override;

 private:
  // Makes the open step one with writes.
  void write_progress_anyway();

  std::optional<retry_tier> tier_;
  std::optional<log_id> log_;
  step sent_;
  std::optional<progress> sent_progress_;
  step unstored_;
  changelog_checkpoint checkpoint_;
};

}  // namespace troupe::core

// The escrow whose steps are Kafka transactions.
#pragma once

#include "actors/partition/escrow.hpp"

namespace troupe::core {

/// A step's state writes travel as changelog records, and reach the store after the commit. One more record says which
/// progress they belong to.
class transaction_escrow final : public escrow {
 public:
  transaction_escrow(backdrop_ptr scene, topic_partition source, const inheritance& given);

  void report(const ledger& offsets, progress_report& into) override;
  void on(const transaction_ended& ended, turn& t) override;
  void on(const state_written& written, turn& /*t*/) override { end_write(written); }
  void advance(const ledger& offsets, bool hurry, turn& t) override;

 private:
  std::optional<retry_tier> tier_;
  std::optional<log_id> log_;
  step sent_;
  std::optional<progress> sent_progress_;
  step unstored_;
  changelog_checkpoint checkpoint_;
};

}  // namespace troupe::core

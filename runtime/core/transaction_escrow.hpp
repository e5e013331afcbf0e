// The escrow whose steps are Kafka transactions.
#pragma once

#include "core/escrow.hpp"

namespace troupe::core {

/// A step's state writes travel as changelog records, and reach the store after the commit.
class transaction_escrow final : public escrow {
 public:
  transaction_escrow(backdrop_ptr scene, topic_partition source, std::uint32_t changelog_id)
      : escrow{std::move(scene), std::move(source)}, checkpoint_{changelog_id} {}

  void report(const ledger& offsets, progress_report& into) override;
  void on(const transaction_ended& ended, turn& t) override;
  void on(const state_written& written, turn& /*t*/) override { end_write(written); }
  void advance(const ledger& offsets, bool hurry, turn& t) override;

 private:
  step sent_;
  std::optional<progress> sent_progress_;
  step unstored_;
  changelog_checkpoint checkpoint_;
};

}  // namespace troupe::core

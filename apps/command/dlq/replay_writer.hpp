// Writes letters back in batches, each together with its entry in the ledger.
#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "command/dlq/dead_letter_topic.hpp"
#include "command/dlq/report.hpp"
#include "kafka/tools/batch_writer.hpp"

namespace troupe::dlq {

/// Counts what it writes in a `report`. Its calls throw `std::runtime_error`; the ledger then has what was written.
class replay_writer {
 public:
  /// The most letters that share a transaction, and so the most that a killed replay can repeat.
  static constexpr std::size_t largest_batch = 500;

  /// Creates the ledger's topic if it is missing, ends any other replay of the dead-letter topic, and has the ledger
  /// count `repeats` as not replayed, so that a run without `--again` can finish this one. The topics of `outcome`'s
  /// shipments must exist. Once `stop` is requested it starts no more batches.
  replay_writer(const request& asked, dead_letter_topic& box, report& outcome, position_set repeats, console& out,
                std::stop_token stop);

  /// Adds a letter to the batch, unless another replay has taken it since the plan, and writes the batch if it is full.
  /// Holds it back if the retry topic lacks its partition.
  void carry(letter dead, const destination& target);
  /// Writes the batch, once the rate allows.
  void flush();

 private:
  struct label {
    position place;
    std::uint32_t checksum;
    shipment* counted_in;
  };

  void take_over();
  void write_batch();
  void abort(const std::string& failed_topic);
  [[nodiscard]] bool is_deleted(const std::string& topic);
  [[nodiscard]] std::string explain(const kafka::delivery& failure, const std::string& topic);
  void note(const std::vector<label>& sent);
  void write_entries(const std::vector<ledger::entry>& entries);

  const request& asked_;
  dead_letter_topic& box_;
  report& outcome_;
  position_set repeats_;
  console& out_;
  std::stop_token stop_;
  std::map<std::string, std::size_t> size_limits_;
  std::optional<kafka::batch_writer> writer_;
  ledger replayed_;  // As it was when the writer was made.
  std::vector<output> records_;
  std::vector<label> labels_;
  std::size_t bytes_ = 0;
  std::chrono::steady_clock::time_point next_batch_at_{};
};

}  // namespace troupe::dlq

// Compares what came out of the pipeline with what went in.
#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <troupe/record.hpp>
#include <unordered_set>
#include <vector>

#include "demo/input.hpp"
#include "kafka/tools/cluster_client.hpp"

namespace demo {

/// The dead letters that give one reason.
struct reason_count {
  std::size_t records = 0;     ///< How many there are.
  std::size_t first_line = 0;  ///< The earliest of their lines in the input.
};

/// The audit's result. `finished`, `dead_lettered` and `lost` add up to `produced`.
struct totals {
  std::size_t produced = 0;       ///< Records sent.
  std::size_t finished = 0;       ///< Those with an invoice in the topic and in an archive.
  std::size_t dead_lettered = 0;  ///< Those with no invoice, and an exact copy in the dead-letter topic.
  std::size_t lost = 0;           ///< The rest.
  std::size_t repeated = 0;       ///< Invoices and dead letters beyond a record's first.
  std::size_t out_of_order = 0;   ///< First invoices that came after that of a later record with the same key.
  std::map<std::string, reason_count> reasons{};  ///< Why records were dead-lettered.
};

/// How far the pipeline has got.
struct progress {
  std::size_t invoices = 0;      ///< Records whose first output was an invoice.
  std::size_t dead_letters = 0;  ///< Records whose first output was a dead letter.
  std::size_t oldest_open = 0;   ///< The index of the first record with no output yet.
};

/// Traces outputs to input records by a header, so it takes no member's word. Any thread may call it.
class audit {
 public:
  /// `input` must outlive the audit.
  explicit audit(std::span<const input_line> input) : input_{input}, fates_(input.size()) {}

  /// The header that the input record at `index` must be produced with.
  [[nodiscard]] static troupe::header tag(std::size_t index);

  /// Counts a record of the invoice topic. Those of one partition must come in order.
  void add_invoice(const troupe::kafka::stored_record& invoice);
  /// Counts a record of the dead-letter topic.
  void add_dead_letter(const troupe::kafka::stored_record& letter);
  /// Counts a line of an archive.
  void add_archived(std::string invoice);

  /// The counts so far.
  [[nodiscard]] progress so_far() const;
  /// The result for the first `produced` records of the input.
  [[nodiscard]] totals sum_up(std::size_t produced) const;

 private:
  struct fate {
    std::size_t outputs = 0;
    std::optional<std::string> invoice;
    std::optional<std::string> reason;
  };

  /// The index in the tag of `output`, if it has the key of that input record.
  [[nodiscard]] std::optional<std::size_t> source_of(const troupe::kafka::stored_record& output) const;
  /// Counts an output of the record at `index`, and in `first_outputs` if it had none.
  void count_output(std::size_t index, std::size_t& first_outputs);

  std::span<const input_line> input_;
  mutable std::mutex mutex_;
  std::vector<fate> fates_;
  std::map<std::string, std::size_t> latest_of_key_;
  std::unordered_set<std::string> archived_;
  std::size_t out_of_order_ = 0;
  progress progress_;
};

}  // namespace demo

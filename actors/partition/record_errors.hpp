// Why a partition's oldest records are unfinished.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "core/mailbox/mailbox.hpp"

namespace troupe::core {

/// The latest error of each of the oldest few records that have one.
class record_errors {
 public:
  void note(slot which, std::string why, const mailbox& records) {
    by_offset_[records.records()[which].offset] = {which, std::move(why)};
    if (by_offset_.size() > most) forget_finished(records);
    if (by_offset_.size() > most) by_offset_.erase(std::prev(by_offset_.end()));
  }

  /// The offset and the error of the oldest that is still unfinished, if any.
  [[nodiscard]] std::optional<std::pair<std::int64_t, std::string>> oldest(const mailbox& records) {
    forget_finished(records);
    if (by_offset_.empty()) return std::nullopt;
    return std::pair{by_offset_.begin()->first, by_offset_.begin()->second.why};
  }

  /// The error of the record at `offset`, or nothing.
  [[nodiscard]] std::string of(std::int64_t offset) const {
    const auto found = by_offset_.find(offset);
    return found == by_offset_.end() ? "" : found->second.why;
  }

 private:
  static constexpr std::size_t most = 16;

  struct entry {
    slot record;
    std::string why;
  };

  void forget_finished(const mailbox& records) {
    std::erase_if(by_offset_, [&](const auto& each) { return !records.holds(each.second.record, each.first); });
  }

  std::map<std::int64_t, entry> by_offset_;
};

}  // namespace troupe::core

// Counts letters by their error, in bounded memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "command/dlq/letter.hpp"

namespace troupe::dlq {

/// The letters of one topic and group whose errors differ only in words with digits.
struct error_row {
  std::optional<std::string> source{};  ///< The topic that they came from.
  std::optional<std::string> group{};   ///< For whom they failed.
  core::failure error{};                ///< Has `*` where they differ, so `--error` takes it.
  std::int64_t count = 0;               ///< How many there are.
  std::int64_t replayed = 0;            ///< How many of those have been replayed.
  timestamp first{};                    ///< The earliest one's time.
  timestamp last{};                     ///< The latest one's.
  position example{};                   ///< The first one that was counted.
};

/// Once it has `most_rows`, further errors are told apart only by type. At twice that, they share one row.
class tally {
 public:
  /// How many different errors get a row of their own.
  static constexpr std::size_t most_rows = 1'000;

  /// Counts one letter.
  void add(const letter& counted, bool replayed);
  /// The most frequent first.
  [[nodiscard]] std::vector<error_row> rows() const;

 private:
  using words = std::vector<std::string>;
  using row_key = std::tuple<std::optional<std::string>, std::optional<std::string>, std::string, words>;
  struct entry {
    error_row row;
    words message;
  };

  std::map<row_key, entry> entries_;
};

}  // namespace troupe::dlq

// What reaches the log, and in what form.
#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/messages/ports.hpp"

namespace troupe::observe {

/// Rate-limits lines by their kind, hides secrets, and keeps each on one line of plain text.
class log_filter {
 public:
  /// A kind gets its burst of lines once in each of these.
  static constexpr std::chrono::seconds period{30};

  explicit log_filter(std::vector<std::string> secrets = {}) : secrets_{std::move(secrets)} {}

  /// The text to write, unless its kind has had its share.
  [[nodiscard]] std::optional<std::string> admit(const core::log_line& line, core::time_point now);
  /// Says how many lines of each kind have been left out since the last one that passed, and forgets them.
  [[nodiscard]] std::vector<std::string> take_omissions();
  /// `text` without secrets, and with control characters escaped.
  [[nodiscard]] std::string clean(std::string text) const;

 private:
  struct allowance {
    core::time_point renews_at{};
    int left = 0;
    std::uint64_t skipped = 0;
  };

  std::vector<std::string> secrets_;
  std::map<std::string, allowance> kinds_;
};

}  // namespace troupe::observe

// A log that tests can read.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <troupe/settings.hpp>
#include <vector>

#include "support/waiting.hpp"

namespace troupe::test {

/// Keeps what consumers log.
class log_capture {
 public:
  log_capture();

  /// Settings for a member of `group` that logs here and commits often.
  [[nodiscard]] settings member_of(const std::string& group, const std::string& brokers) const;
  [[nodiscard]] std::vector<std::string> lines() const;
  /// How many lines contain `text`.
  [[nodiscard]] std::ptrdiff_t count(const std::string& text) const;
  [[nodiscard]] bool shows(const std::string& text) const {
    return eventually([&] { return count(text) > 0; });
  }

 private:
  struct sink;
  std::shared_ptr<sink> sink_;
};

}  // namespace troupe::test

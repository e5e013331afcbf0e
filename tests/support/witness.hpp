// The values that handlers have seen.
#pragma once

#include <mutex>
#include <set>
#include <string>
#include <troupe/record.hpp>

namespace troupe::test {

/// Any thread may use it.
class witness {
 public:
  void see(const record& given) {
    const std::lock_guard lock{mutex_};
    seen_.emplace(given.value());
  }
  [[nodiscard]] auto handler() {
    return [this](const record& given) { see(given); };
  }
  [[nodiscard]] std::set<std::string> seen() {
    const std::multiset<std::string> all = calls();
    return {all.begin(), all.end()};
  }
  /// With repeats.
  [[nodiscard]] std::multiset<std::string> calls() {
    const std::lock_guard lock{mutex_};
    return seen_;
  }

 private:
  std::mutex mutex_;
  std::multiset<std::string> seen_;
};

}  // namespace troupe::test

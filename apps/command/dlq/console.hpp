// What `troupe dlq` tells the person at the terminal, on stderr.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::dlq {

/// Notes, and below them a progress bar if stderr is a terminal.
class console {
 public:
  /// No note will show any of `secrets`.
  explicit console(std::vector<std::string> secrets = {});
  console(const console&) = delete;
  console& operator=(const console&) = delete;
  ~console() { clear_progress(); }

  /// Prints one line, escaped.
  void note(std::string_view text);
  /// Draws the bar, unless it has just been drawn.
  void progress(std::string_view activity, std::int64_t done, std::int64_t total);
  /// Takes the bar away, as must be done before printing to stdout.
  void clear_progress();

 private:
  std::vector<std::string> secrets_;
  bool is_terminal_;
  bool has_bar_ = false;
  std::chrono::steady_clock::time_point drawn_at_{};
};

}  // namespace troupe::dlq

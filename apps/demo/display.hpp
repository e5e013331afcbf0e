// What the demo prints.
#pragma once

#include <chrono>
#include <string>
#include <string_view>

#include "demo/audit.hpp"

namespace demo {

/// Events, with a line of progress below them. A terminal gets that line redrawn; a file gets one a second.
class display {
 public:
  display();
  display(const display&) = delete;
  display& operator=(const display&) = delete;
  display(display&&) = delete;
  display& operator=(display&&) = delete;
  /// Erases the line of progress.
  ~display();

  /// Prints a line that stays.
  void event(std::string_view text);
  /// Replaces the line of progress.
  void show_progress(std::string_view text);
  /// Erases it, so that others can print.
  void erase_progress() const;

 private:
  void print(std::string_view text, std::string_view exit_request) const;

  bool terminal_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  std::chrono::steady_clock::time_point last_progress_ = start_;
};

/// Prints the audit's result.
void print_totals(const totals& sum);

}  // namespace demo

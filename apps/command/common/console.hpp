// What a command tells the person at the terminal, on stderr.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace troupe::command {

/// A mistake of the user's. `what()` names it and the fix.
class usage_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Notes, and below them a progress bar if stderr is a terminal.
class console {
 public:
  /// Notes begin with `program`, such as `troupe dlq`.
  explicit console(std::string program);
  console(const console&) = delete;
  console& operator=(const console&) = delete;
  ~console() { clear_progress(); }

  /// No later note will show any of `secrets`.
  void hide(std::vector<std::string> secrets);
  /// Prints a line for each of `problems`, which are escaped and free of secrets already.
  void note_problems(const std::vector<std::string>& problems);
  /// Prints one line, escaped.
  void note(std::string_view text);
  /// Draws the bar, unless it has just been drawn.
  void progress(std::string_view activity, std::int64_t done, std::int64_t total);
  /// Takes the bar away, as must be done before printing to stdout.
  void clear_progress();

 private:
  std::string program_;
  std::vector<std::string> secrets_;
  bool is_terminal_;
  bool has_bar_ = false;
  std::chrono::steady_clock::time_point drawn_at_{};
};

/// Throws `std::runtime_error` unless all that was printed has been written.
void flush_output();

/// Runs the body of a command and returns its exit status. An exception becomes a note, and the status 2 for a
/// `usage_error` or else 1.
int run_command(std::string program, const std::function<int(console&)>& body);

}  // namespace troupe::command

#include "command/common/console.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <utility>

#include "command/common/text.hpp"
#include "config/text.hpp"

namespace troupe::command {
namespace {

constexpr std::chrono::milliseconds redraw_interval{100};
constexpr std::int64_t bar_width = 30;
constexpr const char* erase_line = "\r\x1b[K";

}  // namespace

console::console(std::string program) : program_{std::move(program)}, is_terminal_{isatty(STDERR_FILENO) == 1} {}

void console::hide(std::vector<std::string> secrets) { secrets_ = std::move(secrets); }

void console::note_problems(const std::vector<std::string>& problems) {
  for (const std::string& each : problems) fmt::print(stderr, "{}: {}\n", program_, each);
}

void console::note(std::string_view text) {
  std::string line{text};
  for (const std::string& secret : secrets_) absl::StrReplaceAll({{secret, config::hidden}}, &line);
  clear_progress();
  std::fputs(fmt::format("{}: {}\n", program_, escaped(line)).c_str(), stderr);
}

void console::progress(std::string_view activity, std::int64_t done, std::int64_t total) {
  if (!is_terminal_ || total <= 0) return;
  const auto now = std::chrono::steady_clock::now();
  if (has_bar_ && now - drawn_at_ < redraw_interval && done < total) return;
  const std::string filled(static_cast<std::size_t>(std::min(done, total) * bar_width / total), '#');
  std::fputs(fmt::format("{}{} [{:.<{}}] {}/{}", erase_line, activity, filled, bar_width, done, total).c_str(), stderr);
  has_bar_ = true;
  drawn_at_ = now;
}

void console::clear_progress() {
  if (std::exchange(has_bar_, false)) std::fputs(erase_line, stderr);
}

void flush_output() {
  if (std::fflush(stdout) != 0) throw std::runtime_error{"cannot write to stdout"};
}

int run_command(std::string program, const std::function<int(console&)>& body) {
  console out{std::move(program)};
  try {
    const int status = body(out);
    flush_output();
    return status;
  } catch (const usage_error& error) {
    out.note(error.what());
    return 2;
  } catch (const std::runtime_error& error) {
    out.note(error.what());
    return 1;
  }
}

}  // namespace troupe::command

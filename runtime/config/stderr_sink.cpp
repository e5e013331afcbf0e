#include "config/stderr_sink.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <spdlog/details/os.h>
#include <spdlog/sinks/base_sink.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <climits>
#include <cstdint>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace troupe::config {
namespace {

constexpr std::chrono::milliseconds time_for_a_reader = std::chrono::seconds{1};

// Not through stdio, whose lock `exit` would wait for. A pipe that is ready takes `PIPE_BUF` bytes without blocking.
void write_while_ready(std::string_view& text, std::chrono::milliseconds wait) {
  static std::mutex one_writer;  // Another consumer must not take the room that this one has seen.
  const std::lock_guard lock{one_writer};
  while (!text.empty()) {
    pollfd target{STDERR_FILENO, POLLOUT, 0};
    const int ready = poll(&target, 1, static_cast<int>(wait.count()));
    const ssize_t written =
        ready > 0 ? write(STDERR_FILENO, text.data(), std::min<std::size_t>(text.size(), PIPE_BUF)) : -1;
    if (written < 0 && (ready == 0 || errno != EINTR)) return;
    text.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(written, 0)));
  }
}

class stderr_sink final : public spdlog::sinks::base_sink<std::mutex> {
 public:
  explicit stderr_sink(bool as_json) : as_json_{as_json} {}

 private:
  void sink_it_(const spdlog::details::log_msg& line) override {  // NOLINT(readability-identifier-naming)
    if (!catch_up(line)) {
      ++dropped_;
      return;
    }
    send(laid_out(line), time_for_a_reader);
  }

  void flush_() override {}  // NOLINT(readability-identifier-naming)

  // Ends the line that was cut short, and then says what has been lost since.
  bool catch_up(spdlog::details::log_msg like) {
    if (!unwritten_.empty()) send(std::string{unwritten_}, {});
    if (!unwritten_.empty() || dropped_ == 0) return unwritten_.empty();
    std::string text = fmt::format("{} lines were dropped because nothing read stderr", std::exchange(dropped_, 0));
    if (as_json_) text = fmt::format(R"({{"level":"warning","message":"{}"}})", text);
    like.level = spdlog::level::warn;
    like.payload = text;
    send(laid_out(like), {});
    return unwritten_.empty();
  }

  void send(const std::string& text, std::chrono::milliseconds wait) {
    std::string_view rest = text;
    write_while_ready(rest, wait);
    unwritten_ = rest;
  }

  std::string laid_out(const spdlog::details::log_msg& line) {
    constexpr std::array colours{"37", "36", "32", "33;1", "31;1", "1;41", "0"};
    spdlog::memory_buf_t buffer;
    line.color_range_start = line.color_range_end = 0;
    formatter_->format(line, buffer);
    std::string text{buffer.data(), buffer.size()};
    if (in_colour_ && line.color_range_end > line.color_range_start) {
      text.insert(line.color_range_end, "\033[m");
      text.insert(line.color_range_start, fmt::format("\033[{}m", colours.at(static_cast<std::size_t>(line.level))));
    }
    return text;
  }

  bool as_json_;
  bool in_colour_ = spdlog::details::os::in_terminal(stderr) && spdlog::details::os::is_color_terminal();
  std::string unwritten_;
  std::uint64_t dropped_ = 0;
};

}  // namespace

std::shared_ptr<spdlog::sinks::sink> make_stderr_sink(core::log_format format) {
  return std::make_shared<stderr_sink>(format == core::log_format::json);
}

}  // namespace troupe::config

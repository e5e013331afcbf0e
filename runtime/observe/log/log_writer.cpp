#include "observe/log/log_writer.hpp"

#include <fmt/core.h>
#include <spdlog/logger.h>

#include <array>
#include <utility>

#include "observe/log/log_layout.hpp"

namespace troupe::observe {
namespace {

constexpr std::size_t longest_backlog = 10'000;
constexpr std::chrono::seconds time_for_a_line{1};

spdlog::level::level_enum to_spdlog(log_level level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

}  // namespace

log_writer::log_writer(std::shared_ptr<spdlog::logger> logger, std::vector<std::string> secrets,
                       core::log_format format)
    : logger_{std::move(logger)}, format_{format}, filter_{std::move(secrets)} {}

void log_writer::write(const core::log_line& line) { std::ignore = enqueue(line); }

void log_writer::write_and_wait(const core::log_line& line) {
  const std::future<void> done = enqueue(line);
  if (!done.valid() || !line.kind.empty()) return;
  for (std::uint64_t before = *written_; before != stuck_after_; before = *written_) {
    if (done.wait_for(time_for_a_line) == std::future_status::ready) return;
    if (*written_ == before) stuck_after_ = before;
  }
}

std::future<void> log_writer::enqueue(const core::log_line& line) {
  if (!logger_->should_log(to_spdlog(line.level))) return {};
  const std::lock_guard lock{mutex_};
  std::optional<std::string> text = filter_.admit(line, std::chrono::steady_clock::now());
  if (!text) return {};
  if (writer_.backlog() >= longest_backlog) {
    ++dropped_;
    return {};
  }
  post_dropped_count();
  return post(line.level, finish(line, std::move(*text)));
}

void log_writer::flush(core::time_point deadline) {
  std::unique_lock lock{mutex_};
  post_dropped_count();
  for (const std::string& each : filter_.take_omissions()) post(log_level::info, finish({log_level::info, each}, each));
  writer_.post([logger = logger_] { logger->flush(); });
  lock.unlock();
  writer_.drain(deadline);
}

std::string log_writer::finish(const core::log_line& line, std::string clean_text) const {
  core::log_line cleaned{.level = line.level, .text = std::move(clean_text), .about = line.about};
  if (cleaned.about) cleaned.about->source.topic = clean(cleaned.about->source.topic);
  return lay_out(cleaned, format_, std::chrono::system_clock::now());
}

std::future<void> log_writer::post(log_level level, std::string finished) {
  const auto done = std::make_shared<std::promise<void>>();
  std::future<void> result = done->get_future();
  writer_.post([logger = logger_, written = written_, done, level, text = std::move(finished)] {
    logger->log(to_spdlog(level), spdlog::string_view_t{text});
    ++*written;
    done->set_value();
  });
  return result;
}

void log_writer::post_dropped_count() {
  if (dropped_ == 0) return;
  const std::string text =
      fmt::format("{} lines were dropped because the logger could not keep up", std::exchange(dropped_, 0));
  post(log_level::warning, finish({log_level::warning, text}, text));
}

}  // namespace troupe::observe

#include "observe/journal.hpp"

#include <spdlog/logger.h>

#include <array>
#include <utility>

namespace troupe::observe {
namespace {

constexpr std::size_t longest_backlog = 10'000;

spdlog::level::level_enum to_spdlog(log_level level) {
  constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  return levels.at(static_cast<std::size_t>(level));
}

}  // namespace

journal::journal(std::shared_ptr<spdlog::logger> logger, std::vector<std::string> secrets)
    : logger_{std::move(logger)}, filter_{std::move(secrets)} {}

void journal::write(const core::log_line& line) {
  if (!logger_->should_log(to_spdlog(line.level))) return;
  const std::lock_guard lock{mutex_};
  std::optional<std::string> text = filter_.admit(line, std::chrono::steady_clock::now());
  if (!text) return;
  if (writer_.backlog() >= longest_backlog) {
    ++dropped_;
    return;
  }
  writer_.post([logger = logger_, level = line.level, text = std::move(*text), dropped = std::exchange(dropped_, 0)] {
    if (dropped > 0) logger->warn("{} lines were dropped because the logger could not keep up", dropped);
    logger->log(to_spdlog(level), spdlog::string_view_t{text});
  });
}

void journal::write_here(log_level level, std::string text) const {
  if (logger_->should_log(to_spdlog(level)))
    logger_->log(to_spdlog(level), spdlog::string_view_t{clean(std::move(text))});
}

void journal::flush(core::time_point deadline) {
  std::unique_lock lock{mutex_};
  writer_.post([logger = logger_, omissions = filter_.take_omissions()] {
    for (const std::string& each : omissions) logger->info(spdlog::string_view_t{each});
    logger->flush();
  });
  lock.unlock();
  writer_.drain(deadline);
}

}  // namespace troupe::observe

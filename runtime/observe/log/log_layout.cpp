#include "observe/log/log_layout.hpp"

#include <fmt/chrono.h>
#include <fmt/core.h>

#include <array>
#include <nlohmann/json.hpp>

#include "core/formats/trace_context.hpp"

namespace troupe::observe {
namespace {

std::string in_utc(std::chrono::system_clock::time_point time) {
  const auto second = std::chrono::floor<std::chrono::seconds>(time);
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::chrono::system_clock::to_time_t(second)),
                     std::chrono::floor<std::chrono::milliseconds>(time - second).count());
}

}  // namespace

std::string lay_out(const core::log_line& line, core::log_format format, std::chrono::system_clock::time_point time) {
  const auto ids = line.about ? core::ids_in(line.about->traceparent) : std::nullopt;
  if (format == core::log_format::text) return ids ? fmt::format("{} trace_id={}", line.text, ids->trace) : line.text;

  constexpr std::array levels{"debug", "info", "warning", "error"};
  nlohmann::ordered_json object{
      {"time", in_utc(time)}, {"level", levels.at(static_cast<std::size_t>(line.level))}, {"message", line.text}};
  if (line.about) {
    object["topic"] = line.about->source.topic;
    object["partition"] = line.about->source.partition;
    object["offset"] = line.about->offset;
  }
  if (ids) {
    object["trace_id"] = ids->trace;
    object["span_id"] = ids->span;
  }
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace troupe::observe

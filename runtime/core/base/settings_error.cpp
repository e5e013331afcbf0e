#include <fmt/format.h>
#include <fmt/ranges.h>

#include <troupe/settings.hpp>
#include <utility>

namespace troupe {

settings_error::settings_error(std::vector<std::string> problems)
    : std::runtime_error{fmt::format("{}", fmt::join(problems, "\n"))}, problems_{std::move(problems)} {}

}  // namespace troupe

// A record's bytes as parameters.
#include <absl/strings/escaping.h>
#include <fmt/format.h>

#include <stdexcept>
#include <troupe/postgres.hpp>

namespace troupe::postgres {

std::string text(std::string_view value) {
  if (const std::size_t at = value.find('\0'); at != std::string_view::npos) {
    throw std::invalid_argument{fmt::format(
        "PostgreSQL's text cannot hold the zero byte at index {}; use a bytea column and troupe::postgres::bytea", at)};
  }
  return std::string{value};
}

std::string bytea(std::string_view value) { return "\\x" + absl::BytesToHexString({value.data(), value.size()}); }

}  // namespace troupe::postgres

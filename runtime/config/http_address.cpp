#include "config/http_address.hpp"

#include <absl/strings/ascii.h>
#include <arpa/inet.h>
#include <netinet/in.h>

#include <algorithm>
#include <charconv>

namespace troupe::config {
namespace {

bool fits_host_name(char c) {
  return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '.' || c == '-' || c == '_';
}

std::optional<in6_addr> read_ipv6(const std::string& host) {
  in6_addr address{};
  const bool valid = host.find('\0') == std::string::npos && inet_pton(AF_INET6, host.c_str(), &address) == 1;
  return valid ? std::optional{address} : std::nullopt;
}

}  // namespace

bool http_address::is_loopback() const {
  if (const auto six = read_ipv6(host)) return IN6_IS_ADDR_LOOPBACK(&*six);
  in_addr four{};
  if (inet_pton(AF_INET, host.c_str(), &four) == 1) return ntohl(four.s_addr) >> 24U == IN_LOOPBACKNET;
  return absl::AsciiStrToLower(host) == "localhost";
}

std::optional<http_address> read_http_address(const std::string& text) {
  const std::size_t colon = text.rfind(':');
  const std::string host = colon == std::string::npos ? "" : text.substr(0, colon);
  const char* const end = text.data() + text.size();
  std::uint16_t port = 0;
  const auto read = std::from_chars(text.data() + (colon == std::string::npos ? 0 : colon + 1), end, port);
  if (read.ec != std::errc{} || read.ptr != end) return std::nullopt;

  if (host.empty()) return http_address{"127.0.0.1", port};
  if (std::ranges::all_of(host, fits_host_name)) return http_address{host, port};
  if (!host.starts_with('[') || !host.ends_with(']')) return std::nullopt;
  const std::string inner = host.substr(1, host.size() - 2);
  return read_ipv6(inner) ? std::optional{http_address{inner, port}} : std::nullopt;
}

}  // namespace troupe::config

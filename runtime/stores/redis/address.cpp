#include "address.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <charconv>
#include <memory>
#include <troupe/settings.hpp>

namespace troupe::redis {
namespace {

[[noreturn]] void refuse(std::string_view problem) {
  throw settings_error{{fmt::format(
      "the Redis URL {}; write redis://[user:password@]host[:port][/db], and percent-encode the password", problem)}};
}

std::optional<std::string> part_of(CURLU* url, CURLUPart which) {
  char* text = nullptr;
  const CURLUcode code = curl_url_get(url, which, &text, CURLU_URLDECODE);
  const std::unique_ptr<char, void (*)(void*)> owner{text, curl_free};
  if (code == CURLUE_URLDECODE) refuse("has a control character");
  return code == CURLUE_OK ? std::optional<std::string>{text} : std::nullopt;
}

int database_in(std::string_view path) {
  int number = 0;
  if (path.size() <= 1) return number;
  const char* const end = path.data() + path.size();
  const auto [stop, error] = std::from_chars(path.data() + 1, end, number);
  if (error != std::errc{} || stop != end || number < 0) refuse("has a path that is not the number of a database");
  return number;
}

}  // namespace

address parse_url(std::string_view url) {
  if (url.starts_with("rediss://")) refuse("asks for TLS, which needs a local proxy");
  if (!url.starts_with("redis://")) refuse("does not start with redis://");
  if (url.starts_with("redis:///")) refuse("has no host");  // libcurl would take the path for it.

  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed{curl_url(), curl_url_cleanup};
  if (!parsed) throw std::bad_alloc{};
  const CURLUcode code = curl_url_set(parsed.get(), CURLUPART_URL, std::string{url}.c_str(), CURLU_NON_SUPPORT_SCHEME);
  if (code != CURLUE_OK) refuse(fmt::format("is malformed ({})", curl_url_strerror(code)));
  const auto part = [&](CURLUPart which) { return part_of(parsed.get(), which); };
  if (part(CURLUPART_QUERY) || part(CURLUPART_FRAGMENT)) refuse("has a '?' or a '#'");

  address found{.host = part(CURLUPART_HOST).value_or(""),
                .database = database_in(part(CURLUPART_PATH).value_or("")),
                .user = part(CURLUPART_USER).value_or(""),
                .password = part(CURLUPART_PASSWORD)};
  if (found.host.starts_with('[')) found.host = found.host.substr(1, found.host.size() - 2);
  if (const auto port = part(CURLUPART_PORT)) found.port = std::stoi(*port);
  if (!found.user.empty() && !found.password) refuse("has a user but no password");
  return found;
}

}  // namespace troupe::redis

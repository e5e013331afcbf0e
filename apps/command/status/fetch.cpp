#include "command/status/fetch.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <memory>
#include <new>
#include <stdexcept>

#include "command/common/console.hpp"

namespace troupe::status {
namespace {

constexpr std::size_t most_mebibytes = 16;

std::string part_of(CURLU& url, CURLUPart part) {
  char* text = nullptr;
  curl_url_get(&url, part, &text, 0);
  const std::unique_ptr<char, void (*)(void*)> owner{text, curl_free};
  return text != nullptr ? text : "";
}

// It does not quote the address, which may hold a password.
[[noreturn]] void refuse(std::string_view why) {
  throw command::usage_error{fmt::format(
      "cannot use this address: {}; give what the consumer logs at its start, such as http://127.0.0.1:8080/", why)};
}

// Taking less than was offered ends the transfer.
std::size_t append(char* data, std::size_t size, std::size_t count, void* target) {
  auto& body = *static_cast<std::string*>(target);
  if (body.size() + size * count > most_mebibytes << 20U) return 0;
  body.append(data, size * count);
  return size * count;
}

std::string explain(CURLcode result, std::chrono::seconds timeout) {
  switch (result) {
    case CURLE_WRITE_ERROR:
      return fmt::format("the answer is larger than {} MiB; check that this is a Troupe consumer", most_mebibytes);
    case CURLE_OPERATION_TIMEDOUT:
      return fmt::format("no whole answer came within {} s; check the address, or raise --timeout", timeout.count());
    case CURLE_COULDNT_CONNECT:
      return "nothing accepts the connection; check that the consumer runs with --http, and that it is not bound to "
             "another machine's loopback";
    default:
      return curl_easy_strerror(result);
  }
}

}  // namespace

address locate(const std::string& typed) {
  if (typed.empty()) refuse("it is empty");
  const bool is_port = typed.find_first_not_of("0123456789") == std::string::npos;
  const std::string whole = is_port                                  ? "http://127.0.0.1:" + typed
                            : typed.find("://") == std::string::npos ? "http://" + typed
                                                                     : typed;
  const std::unique_ptr<CURLU, void (*)(CURLU*)> url{curl_url(), curl_url_cleanup};
  if (!url) throw std::bad_alloc{};
  const CURLUcode error = curl_url_set(url.get(), CURLUPART_URL, whole.c_str(), CURLU_NON_SUPPORT_SCHEME);
  if (error != CURLUE_OK) refuse(curl_url_strerror(error));
  const std::string scheme = part_of(*url, CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") refuse("it is neither http nor https");

  std::string path = part_of(*url, CURLUPART_PATH);
  while (path.ends_with('/')) path.pop_back();
  if (!path.ends_with("/status")) path += "/status";
  curl_url_set(url.get(), CURLUPART_PATH, path.c_str(), 0);
  curl_url_set(url.get(), CURLUPART_FRAGMENT, nullptr, 0);

  std::string complete = part_of(*url, CURLUPART_URL);
  for (const CURLUPart secret : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_QUERY}) {
    curl_url_set(url.get(), secret, nullptr, 0);
  }
  return {std::move(complete), part_of(*url, CURLUPART_URL)};
}

std::string fetch(const address& from, std::chrono::seconds timeout) {
  const std::unique_ptr<CURL, void (*)(CURL*)> request{curl_easy_init(), curl_easy_cleanup};
  if (!request) throw std::bad_alloc{};
  std::string body;
  curl_easy_setopt(request.get(), CURLOPT_URL, from.url.c_str());
  curl_easy_setopt(request.get(), CURLOPT_TIMEOUT, static_cast<long>(timeout.count()));
  curl_easy_setopt(request.get(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(request.get(), CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(request.get(), CURLOPT_WRITEDATA, &body);

  const auto failure = [&](std::string_view why) {
    return std::runtime_error{fmt::format("cannot get {}: {}", from.shown, why)};
  };
  if (const CURLcode result = curl_easy_perform(request.get()); result != CURLE_OK) {
    throw failure(explain(result, timeout));
  }
  long code = 0;
  curl_easy_getinfo(request.get(), CURLINFO_RESPONSE_CODE, &code);
  if (code != 200) {
    throw failure(fmt::format("it answers with HTTP status {}; check that this is the consumer's own address", code));
  }
  return body;
}

}  // namespace troupe::status

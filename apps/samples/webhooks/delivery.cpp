#include "samples/webhooks/delivery.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "samples/webhooks/reply.hpp"

namespace webhooks {
namespace {

std::size_t discard(char* /*data*/, std::size_t size, std::size_t count, void* /*unused*/) { return size * count; }

std::string percent_encoded(std::string_view bytes) {
  const std::unique_ptr<char, void (*)(void*)> text{
      curl_easy_escape(nullptr, std::string{bytes}.c_str(), static_cast<int>(bytes.size())), curl_free};
  if (!text) throw std::bad_alloc{};
  return text.get();
}

}  // namespace

delivery::delivery(const endpoint& to, troupe::completion pending) : pending_{std::move(pending)} {
  if (!request_) throw std::bad_alloc{};
  const troupe::record& event = pending_.record();
  for (const std::string& each : to.headers) add_header(each);
  add_header(fmt::format("Idempotency-Key: {}-{}-{}", event.topic(), event.partition(), event.offset()));
  // libcurl sends an empty header for a name with a semicolon.
  if (event.has_key()) add_header(event.key().empty() ? "Kafka-Key;" : "Kafka-Key: " + percent_encoded(event.key()));
  add_header("Expect:");

  curl_easy_setopt(request(), CURLOPT_URL, to.url.c_str());
  curl_easy_setopt(request(), CURLOPT_HTTPHEADER, headers_.get());
  curl_easy_setopt(request(), CURLOPT_TIMEOUT_MS, static_cast<long>(to.timeout.count()));
  curl_easy_setopt(request(), CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(request(), CURLOPT_WRITEFUNCTION, discard);
  if (event.has_value()) {
    curl_easy_setopt(request(), CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(event.value().size()));
    // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): its size is set above.
    curl_easy_setopt(request(), CURLOPT_POSTFIELDS, event.value().data());
  } else {
    curl_easy_setopt(request(), CURLOPT_CUSTOMREQUEST, "DELETE");
  }
}

// libcurl's longer error texts can quote the URL, which may hold a secret.
void delivery::finish(CURLcode result) const {
  long status = 0;
  long bytes_sent = 0;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(request(), CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(request(), CURLINFO_REQUEST_SIZE, &bytes_sent);
  curl_easy_getinfo(request(), CURLINFO_RETRY_AFTER, &retry_after);
  if (status >= 200) return finish_by_status(pending_, status, std::chrono::seconds{retry_after});
  if (bytes_sent == 0 || result == CURLE_COULDNT_CONNECT) {
    return pending_.finish(troupe::unavailable(curl_easy_strerror(result)));
  }
  pending_.fail(std::make_exception_ptr(std::runtime_error{curl_easy_strerror(result)}));
}

void delivery::add_header(const std::string& line) {
  curl_slist* const longer = curl_slist_append(headers_.get(), line.c_str());
  if (longer == nullptr) throw std::bad_alloc{};
  if (!headers_) headers_.reset(longer);
}

}  // namespace webhooks

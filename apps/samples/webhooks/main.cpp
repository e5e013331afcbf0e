// Delivers the records of a topic to an HTTP endpoint.
#include <fmt/core.h>

#include <algorithm>
#include <troupe/troupe.hpp>

#include "samples/webhooks/courier.hpp"

namespace {

using namespace std::chrono_literals;

bool is_http_url(const std::string& text) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed{curl_url(), curl_url_cleanup};
  return (text.starts_with("http://") || text.starts_with("https://")) &&
         curl_url_set(parsed.get(), CURLUPART_URL, text.c_str(), 0) == CURLUE_OK;
}

bool is_header(const std::string& line) {
  return line.find(':') != std::string::npos && line.find_first_of("\r\n") == std::string::npos;
}

/// Names no value, since a URL or a header may hold a secret.
const char* mistake_in(const webhooks::endpoint& to) {
  if (!is_http_url(to.url)) return "--url must be a URL that starts with http:// or https://";
  if (!std::ranges::all_of(to.headers, is_header)) return "each --header must be one line, such as 'Name: value'";
  return to.timeout > 0s ? nullptr : "--timeout-ms must be at least 1";
}

}  // namespace

int main(int argc, char** argv) {
  std::string topic = "webhooks";
  std::string content_type = "application/json";
  webhooks::endpoint to;
  auto timeout_ms = static_cast<int>(to.timeout.count());
  troupe::route_options options{.in_flight = 500};
  auto settings = troupe::settings::from_args(
      argc, argv,
      {
          {"--topic", &topic, "The topic to deliver; what the endpoint rejects goes to TOPIC-dlt"},
          {"--url", &to.url, "Where each record is POSTed"},
          {"--content-type", &content_type, "What the records' values are"},
          {"--header", &to.headers, "A header for every request, as 'Name: value'"},
          {"--in-flight", &options.in_flight, "The most requests at once; each may take a socket"},
          {"--rate", &options.rate_limit.per_second, "The most requests a second; 0 is no limit"},
          {"--timeout-ms", &timeout_ms, "How long a request may take"},
      });
  to.headers.push_back("Content-Type: " + content_type);
  to.timeout = std::chrono::milliseconds{timeout_ms};
  options.deadline = to.timeout + 1min;
  if (const char* mistake = mistake_in(to)) {
    fmt::print(stderr, "webhooks: {}\n", mistake);
    return 2;
  }

  curl_global_init(CURL_GLOBAL_DEFAULT);
  troupe::consumer app{settings.set_default("group.id", "webhooks")};
  app.route(topic, troupe::spawn<webhooks::courier>(to), options);
  return app.run();
}

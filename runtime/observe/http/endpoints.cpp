#include "observe/http/endpoints.hpp"

#include <algorithm>

#include "observe/http/metrics.hpp"
#include "observe/http/page_files.hpp"
#include "observe/http/status.hpp"
#include "observe/status/words.hpp"

namespace troupe::observe {
namespace {

using clock = std::chrono::steady_clock;

constexpr std::string_view controls_path = "/controls/";
constexpr std::string_view entities_path = "/entities/";
// The page may load nothing but its own files, so a key or an error could do no harm even if it were taken for markup.
constexpr const char* content_policy =
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:; "
    "frame-ancestors 'none'; base-uri 'none'; form-action 'none'";

http_response allow_only(const std::string& methods) {
  http_response refusal = http_response::line(405, "use " + methods);
  refusal.headers.emplace_back("Allow", methods);
  return refusal;
}

http_response page_file_at(std::string_view path) {
  const std::string_view name = path == "/" ? "index.html" : path.substr(std::min<std::size_t>(path.size(), 1));
  const auto found = std::ranges::find(page_files(), name, &page_file::name);
  if (found == page_files().end()) return http_response::line(404, "try /, /status, /metrics, /livez or /readyz");
  const std::string type = name.ends_with(".js") ? "javascript" : name.ends_with(".css") ? "css" : "html";
  return {200, std::make_shared<const std::string>(found->content), "text/" + type + "; charset=utf-8"};
}

}  // namespace

http_response endpoints::operator()(const http_request& request) {
  http_response answer = route(request);
  answer.headers.emplace_back("Content-Security-Policy", content_policy);
  answer.headers.emplace_back("X-Content-Type-Options", "nosniff");
  answer.headers.emplace_back("Cache-Control", "no-store");
  return answer;
}

http_response endpoints::route(const http_request& request) {
  if (request.path.starts_with(controls_path)) {
    if (request.method != "POST") return allow_only("POST");
    return controls_.answer(std::string_view{request.path}.substr(controls_path.size()), request);
  }
  if (request.method != "GET" && request.method != "HEAD") return allow_only("GET, HEAD");
  if (!request.path.starts_with(entities_path)) return get(request.path);
  return controls_.query(std::string_view{request.path}.substr(entities_path.size()), request);
}

http_response endpoints::get(const std::string& path) {
  const auto answer_probe = [this](const health& found) {
    return http_response::line(found.ok ? 200 : 503, log_->clean(found.reason));
  };
  if (path == "/livez") return answer_probe(statuses_->liveness(clock::now()));
  if (path == "/readyz") return answer_probe(statuses_->readiness());
  if (path == "/metrics") return {200, render(metrics_, metrics_as_text), "text/plain; version=0.0.4; charset=utf-8"};
  if (path != "/status") return page_file_at(path);
  const auto write = [this](const snapshot& all) {
    return status_as_json(all, statuses_->history(), moment::now().wall, controls_.is_open(), statuses_->group(),
                          [this](std::string text) { return log_->clean(std::move(text)); });
  };
  return {200, render(status_, write), "application/json"};
}

std::shared_ptr<const std::string> endpoints::render(cached& last,
                                                     const std::function<std::string(const snapshot&)>& write) {
  const core::time_point began = clock::now();
  if (began < last.fresh_until) return last.text;
  const auto clean = [this](std::string text) { return log_->clean(std::move(text)); };
  last.text = std::make_shared<const std::string>(write(cleaned(statuses_->read(began), clean)));
  last.fresh_until = began + 10 * (clock::now() - began);
  return last.text;
}

}  // namespace troupe::observe

#include "support/monitor.hpp"

#include <curl/curl.h>
#include <fmt/core.h>

#include <sstream>
#include <stdexcept>

#include "workers/owned.hpp"

namespace troupe::test {

settings observable(settings config) {
  config.set("troupe.http.address", "0").set("troupe.http.token", control_token);
  return config.set("troupe.liveness.timeout.ms", "3000");
}

monitor::monitor(const log_capture& log) {
  const std::string announcement = "the status page is at http://127.0.0.1:";
  if (!log.shows(announcement)) throw std::runtime_error{"no consumer has logged its address"};
  for (const std::string& line : log.lines()) {
    if (const auto at = line.find(announcement); at != std::string::npos && port_ == 0) {
      port_ = static_cast<std::uint16_t>(std::stoi(line.substr(at + announcement.size())));
    }
  }
}

reply monitor::ask(const std::string& path, const std::optional<std::string>& token) const {
  reply answer;
  const curl_write_callback append = [](char* data, std::size_t /*one*/, std::size_t size, void* body) {
    static_cast<std::string*>(body)->append(data, size);
    return size;
  };
  const workers::owned<CURL, curl_easy_cleanup> call{curl_easy_init()};
  curl_easy_setopt(call.get(), CURLOPT_URL, fmt::format("http://127.0.0.1:{}/{}", port_, path).c_str());
  curl_easy_setopt(call.get(), CURLOPT_NOPROXY, "*");
  curl_easy_setopt(call.get(), CURLOPT_WRITEFUNCTION, append);
  curl_easy_setopt(call.get(), CURLOPT_WRITEDATA, &answer.body);
  if (token) {
    if (path.starts_with("controls/")) curl_easy_setopt(call.get(), CURLOPT_POSTFIELDS, "");
    curl_easy_setopt(call.get(), CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(call.get(), CURLOPT_XOAUTH2_BEARER, token->c_str());
  }
  if (curl_easy_perform(call.get()) == CURLE_OK) curl_easy_getinfo(call.get(), CURLINFO_RESPONSE_CODE, &answer.status);
  return answer;
}

std::optional<double> monitor::metric(const std::string& name, const std::string& label) const {
  std::istringstream text{get("metrics").body};
  for (std::string line; std::getline(text, line);) {
    if (line.starts_with(name + "{") && line.find(label) != std::string::npos) {
      return std::stod(line.substr(line.rfind(' ')));
    }
  }
  return std::nullopt;
}

bool monitor::answers(const std::string& probe, long status, const std::string& text) const {
  return eventually([&] {
    const reply answer = get(probe);
    return answer.status == status && answer.body.find(text) != std::string::npos;
  });
}

}  // namespace troupe::test

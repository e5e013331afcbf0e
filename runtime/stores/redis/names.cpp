#include "names.hpp"

#include <curl/curl.h>
#include <fmt/format.h>

#include <memory>
#include <random>

namespace troupe::redis {
namespace {

std::string encoded(const std::string& name) {
  const std::unique_ptr<char, void (*)(void*)> text{
      curl_easy_escape(nullptr, name.c_str(), static_cast<int>(name.size())), curl_free};
  if (!text) throw std::bad_alloc{};
  return text.get();
}

}  // namespace

std::string key_prefix(const inbox_scope& scope) {
  return fmt::format("troupe:inbox:1:{}:{}:", encoded(scope.group), encoded(scope.route));
}

std::string key_of(const state_scope& scope) {
  return fmt::format("troupe:state:1:{}:{}:{}", encoded(scope.group), encoded(scope.source.topic),
                     scope.source.partition);
}

std::string new_token() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

}  // namespace troupe::redis

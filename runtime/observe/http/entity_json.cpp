#include "observe/http/entity_json.hpp"

#include <absl/strings/escaping.h>

#include <troupe/detail/json_document.hpp>

namespace troupe::observe {
namespace {

void add_state(nlohmann::ordered_json& answer, const std::string& bytes) {
  try {
    answer["state"] = detail::json_document{bytes}.root();
  } catch (const std::exception&) {
    answer["state_base64"] = absl::Base64Escape(bytes);
  }
}

}  // namespace

std::string entity_as_json(std::string_view type, std::string_view id, const query_result<std::string>& found) {
  nlohmann::ordered_json answer{{"type", type}, {"id", id}, {"state", nullptr}, {"timers", nlohmann::json::array()}};
  if (found.state) add_state(answer, *found.state);
  for (const pending_timer& each : found.timers) {
    answer["timers"].push_back(
        {{"name", each.name}, {"due_ms", each.due.time_since_epoch().count()}, {"message", each.message}});
  }
  answer["may_be_stale"] = !found.may_be_stale.empty();
  if (!found.may_be_stale.empty()) answer["why"] = found.may_be_stale;
  return answer.dump(-1, ' ', true, nlohmann::json::error_handler_t::replace) + '\n';
}

}  // namespace troupe::observe

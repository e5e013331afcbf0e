#include "observe/http/control_endpoints.hpp"

#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>
#include <fmt/format.h>
#include <openssl/crypto.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>

#include "observe/http/entity_json.hpp"
#include "observe/status/words.hpp"

namespace troupe::observe {
namespace {

using detail::route_command;
using kind = route_command::kind;

// Gives each parameter once, so that what is left over is a mistake. A misspelt `partition` must not pause a route.
class parameters {
 public:
  explicit parameters(const http_request& request) : left_{request.query} {}

  [[nodiscard]] bool has(const char* name) const { return left_.contains(name); }

  std::string text(const char* name) {
    if (left_.count(name) != 1) throw std::invalid_argument{fmt::format("give the parameter {} exactly once", name)};
    return std::move(left_.extract(name).mapped());
  }

  template <class Number>
  Number number(const char* name) {
    const std::string given = text(name);
    Number value{};
    bool valid = false;
    if constexpr (std::is_integral_v<Number>) {
      valid = absl::SimpleAtoi(given, &value);
    } else {
      valid = absl::SimpleAtod(given, &value) && std::isfinite(value);
    }
    if (valid && value >= 0) return value;
    const char* wanted = std::is_integral_v<Number> ? "a whole number" : "a number";
    throw std::invalid_argument{fmt::format("{} is {:?}; give {} from 0", name, given, wanted)};
  }

  void expect_no_more() const {
    if (left_.empty()) return;
    throw std::invalid_argument{fmt::format("this request has no parameter {:?}; remove it", left_.begin()->first)};
  }

 private:
  std::multimap<std::string, std::string> left_;
};

std::optional<kind> kind_of(std::string_view verb) {
  if (verb == "pause") return kind::pause;
  if (verb == "resume") return kind::resume;
  if (verb == "blame") return kind::blame;
  if (verb == "wake") return kind::wake;
  if (verb == "rate-limit") return kind::limit;
  return verb == "dead-letter" ? std::optional{kind::dead_letter} : std::nullopt;
}

// Takes the parameter `scope`, for the commands that have one.
bool is_for_group(kind what, parameters& given) {
  if (route_command{what, {}}.is_about_records() || !given.has("scope")) return false;
  const std::string scope = given.text("scope");
  if (scope == "group" || scope == "process") return scope == "group";
  throw std::invalid_argument{fmt::format("scope is {:?}; give group or process", scope)};
}

route_command read_command(kind what, parameters given) {
  route_command order{what, given.text("topic")};
  const bool names_record = what == kind::dead_letter || what == kind::wake;
  if (what == kind::limit) {
    order.rate = {given.number<double>("per_second"), given.has("burst") ? given.number<int>("burst") : 0};
  } else if (names_record || (what != kind::blame && given.has("partition"))) {
    order.partition = given.number<std::int32_t>("partition");
  }
  if (names_record) order.offset = given.number<std::int64_t>("offset");
  given.expect_no_more();
  return order;
}

std::string describe(const route_command& order) {
  const topic_partition source{order.topic, order.partition.value_or(0)};
  const std::string target = order.partition ? core::to_string(source) : "the route of " + order.topic;
  if (order.what == kind::dead_letter)
    return fmt::format("send {} to dead letters", core::to_string(source, order.offset));
  if (order.what == kind::wake) return "wake " + core::to_string(source, order.offset);
  if (order.what == kind::blame) return fmt::format("take the suspects of {} for bad records", target);
  if (order.what != kind::limit) return (order.what == kind::pause ? "pause " : "resume ") + target;
  if (order.rate.per_second == 0) return "lift the rate limit of " + target;
  return fmt::format("limit {} to {} record{} a second", target, order.rate.per_second,
                     order.rate.per_second == 1 ? "" : "s");
}

// Null unless the record is the partition's oldest, is stuck, or is a parked lane's head.
const unfinished_record* find_record(const partition_snapshot& partition, std::int64_t offset) {
  if (partition.oldest && partition.oldest->offset == offset) return &*partition.oldest;
  for (const parked_lane_snapshot& each : partition.parked) {
    if (each.head.offset == offset) return &each.head;
  }
  const auto stuck = std::ranges::find(partition.stuck, offset, &unfinished_record::offset);
  return stuck == partition.stuck.end() ? nullptr : &*stuck;
}

// Why the record cannot be woken or go to dead letters, as far as is known. Its partition has the last word.
std::optional<std::string> objection_to(const route_command& order, const snapshot& all) {
  const topic_partition source{order.topic, order.partition.value_or(0)};
  const auto found = std::ranges::find(all.partitions, source, &partition_snapshot::source);
  if (found == all.partitions.end()) return "this member does not have that partition; `troupe lag` names its owner";
  if (!found->oldest && found->parked.empty()) return "the partition holds no unfinished record";
  const unfinished_record* shown = find_record(*found, order.offset);
  if (shown == nullptr) {
    return fmt::format(
        "only a stuck record, a parked lane's head or the oldest unfinished one can be named, which is at offset {}",
        found->oldest ? found->oldest->offset : found->parked.front().head.offset);
  }
  if (order.what == kind::wake) return std::nullopt;
  const unfinished_record& meant = *shown;
  if (meant.can_dead_letter) return std::nullopt;
  constexpr std::array reasons{wait_cause::outputs, wait_cause::draining, wait_cause::parked, wait_cause::catch_up,
                               wait_cause::lanes_changed};
  if (std::ranges::count(reasons, meant.waits_on) > 0) return std::string{explanation_of(meant.waits_on)};
  return "until a call of it has failed, it may be innocent of its batch's hang, or its route's inbox may hold its "
         "effects";
}

// What an operator might not expect of a command that is accepted.
std::string caveat_to(const route_command& order, const snapshot& all) {
  const auto is_meant = [&](const partition_snapshot& each) {
    return each.source.topic == order.topic && each.source.partition == order.partition;
  };
  if (order.what == kind::blame) {
    const auto has_suspects = [](const route_snapshot& each) { return each.suspects > 0; };
    return std::ranges::any_of(all.routes, has_suspects) ? "" : "; there are none now, so nothing changes";
  }
  if (order.partition && std::ranges::none_of(all.partitions, is_meant)) return "; this member does not have it now";
  const auto stays_paused = [&](const route_snapshot& each) {
    return std::ranges::count(each.paused_partitions, order.topic, &topic_partition::topic) > 0;
  };
  const bool leaves_some =
      order.what == kind::resume && !order.partition && std::ranges::any_of(all.routes, stays_paused);
  return leaves_some ? "; partitions that were paused by number stay paused" : "";
}

// A command to this process cannot lift what the group was told.
std::string group_caveat_to(const route_command& order, const snapshot& all, const core::group_view& group) {
  const auto route = std::ranges::find_if(
      all.routes, [&](const route_snapshot& each) { return std::ranges::count(each.topics, order.topic) > 0; });
  const auto still_holds = [&](const core::standing_order& each) {
    const bool is_meant =
        each.order.route == order.topic || (!order.partition && route != all.routes.end() && each.route == route->name);
    const bool is_limit = each.order.what == core::group_order::kind::limit;
    return is_meant && each.order.partition == order.partition && order.what == (is_limit ? kind::limit : kind::resume);
  };
  return std::ranges::any_of(group.orders, still_holds) ? "; the group's order still holds, unless you add scope=group"
                                                        : "";
}

}  // namespace

std::optional<http_response> control_endpoints::refusal_of(const http_request& request) const {
  if (!is_open()) {
    return http_response::line(403, "the controls are off, as are queries; set troupe.http.token to turn them on");
  }
  if (has_token(request)) return std::nullopt;
  const char* what = request.method == "POST" ? "control" : "query";
  log_->write({log_level::warning, fmt::format("a {} from {} was refused for its token", what, request.client),
               "refused controls", 10});
  http_response refusal = http_response::line(
      401, "the token is wrong or missing; send troupe.http.token as 'Authorization: Bearer TOKEN'");
  refusal.headers.emplace_back("WWW-Authenticate", "Bearer");
  return refusal;
}

http_response control_endpoints::query(std::string_view type, const http_request& request) const {
  if (std::optional<http_response> refusal = refusal_of(request)) return std::move(*refusal);
  try {
    parameters given{request};
    const std::string id = given.text("id");
    given.expect_no_more();
    const auto answer = [ask = query_(std::string{type}, id), type = std::string{type}, id, log = log_] {
      try {
        const query_result<std::string> found = ask();
        const unsigned status = found.state || !found.timers.empty() ? 200 : 404;
        return http_response{status, std::make_shared<const std::string>(entity_as_json(type, id, found)),
                             "application/json"};
      } catch (const std::exception& error) {
        return http_response::line(503, log->clean(error.what()));
      }
    };
    return {.status = 0, .body = nullptr, .later = answer};
  } catch (const std::invalid_argument& mistake) {
    return http_response::line(400, log_->clean(mistake.what()));
  }
}

http_response control_endpoints::answer(std::string_view verb, const http_request& request) const {
  if (std::optional<http_response> refusal = refusal_of(request)) return std::move(*refusal);
  const std::optional<kind> what = kind_of(verb);
  if (!what && verb != "create-topic") {
    return http_response::line(404,
                               "the controls are pause, resume, rate-limit, wake, dead-letter, blame and create-topic");
  }
  try {
    parameters given{request};
    if (!what) {
      given.expect_no_more();
      return answer_for_group(std::nullopt, request);
    }
    const bool for_group = is_for_group(*what, given);
    const route_command order = read_command(*what, std::move(given));
    if (for_group) return answer_for_group(order, request);
    const snapshot all = statuses_->read(moment::now().steady);
    const auto objection = *what == kind::dead_letter || *what == kind::wake ? objection_to(order, all) : std::nullopt;
    if (objection)
      return http_response::line(409, log_->clean(fmt::format("cannot {}: {}", describe(order), *objection)));
    steer_(order);
    log_->write({log_level::warning, fmt::format("a control from {}: {}", request.client, describe(order))});
    const std::string caveats = caveat_to(order, all) + group_caveat_to(order, all, statuses_->group());
    return http_response::line(202, log_->clean("accepted: " + describe(order) + caveats));
  } catch (const std::invalid_argument& mistake) {
    return http_response::line(400, log_->clean(std::string{absl::StripPrefix(mistake.what(), "troupe: ")}));
  }
}

http_response control_endpoints::answer_for_group(const std::optional<route_command>& order,
                                                  const http_request& request) const {
  const std::string deed = order ? describe(*order) + ", in the whole group" : "create the group's control topic";
  const auto carry_out = [job = steer_group_(order, request.client), deed, client = request.client, log = log_] {
    try {
      job();
    } catch (const std::runtime_error& error) {
      return http_response::line(503, log->clean(error.what()));
    }
    log->write({log_level::warning, fmt::format("a control from {}: {}", client, deed)});
    return http_response::line(202, log->clean("accepted: " + deed));
  };
  return {.status = 0, .body = nullptr, .later = carry_out};
}

bool control_endpoints::has_token(const http_request& request) const {
  const std::string scheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(request.authorization, scheme)) return false;
  const std::string_view given = std::string_view{request.authorization}.substr(scheme.size());
  return given.size() == token_.size() && CRYPTO_memcmp(given.data(), token_.data(), given.size()) == 0;
}

}  // namespace troupe::observe

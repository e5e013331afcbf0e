#include "core/steering/control_records.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "core/messages/ports.hpp"
#include "core/plan/option_checks.hpp"

namespace troupe::core {
namespace {

using control_json = nlohmann::ordered_json;
using read_json = nlohmann::json;  // Its time grows with the text, and it neither parses nor ends by recursion.
using order_kind = group_order::kind;

// Fields may be added. The version changes only if one is removed or changes its meaning.
constexpr int control_version = 1;
constexpr std::array<std::string_view, 5> order_words{"pause", "resume", "limit", "leave", "join"};
constexpr std::size_t largest_control_value = 1U << 20U;
constexpr std::int64_t largest_control_count = std::int64_t{1} << 62U;
constexpr std::int64_t latest_order_ms = 253'402'300'799'999;  // The end of the year 9999.
constexpr double highest_demand = 1e12;

// The fields of one object. A field that is missing or out of its range makes the record damaged.
class control_fields {
 public:
  explicit control_fields(const read_json& object) : object_{object} {}

  [[nodiscard]] bool has(const char* name) const { return object_.contains(name) && !object_[name].is_null(); }
  [[nodiscard]] std::string text(const char* name) const { return find(name, &read_json::is_string); }
  [[nodiscard]] bool flag(const char* name) const { return find(name, &read_json::is_boolean); }
  [[nodiscard]] const read_json& list(const char* name) const { return find(name, &read_json::is_array); }

  [[nodiscard]] std::vector<std::string> texts(const char* name) const {
    if (!std::ranges::all_of(list(name), &read_json::is_string)) refuse(name);
    return list(name);
  }
  template <class Number>
  [[nodiscard]] Number count(const char* name, Number most) const {
    const auto value = find(name, &read_json::is_number_unsigned).get<std::uint64_t>();
    if (value > static_cast<std::uint64_t>(most)) refuse(name);
    return static_cast<Number>(value);
  }
  [[nodiscard]] std::optional<std::int64_t> count_if_known(const char* name) const {
    return has(name) ? std::optional{count(name, largest_control_count)} : std::nullopt;
  }
  [[nodiscard]] double rate(const char* name) const {
    const double value = find(name, &read_json::is_number);
    if (!(value >= 0 && value <= highest_demand)) refuse(name);
    return value;
  }

  [[noreturn]] static void refuse(const char* name) {
    throw std::runtime_error{fmt::format("its field {} is missing or invalid", name)};
  }

 private:
  const read_json& find(const char* name, bool (read_json::*has_type)() const noexcept) const {
    if (!object_.contains(name) || !(object_[name].*has_type)()) refuse(name);
    return object_[name];
  }

  const read_json& object_;
};

read_json parse_control_value(const control_record& record) {
  if (record.value && record.value->size() > largest_control_value) throw std::runtime_error{"it has over 1 MiB"};
  read_json value = read_json::parse(record.value.value_or(""), nullptr, false);
  if (!value.is_object()) throw std::runtime_error{"it is no JSON object"};
  if (const int version = control_fields{value}.count("version", INT32_MAX); version != control_version) {
    throw std::runtime_error{fmt::format("it has version {}, which this Troupe does not know", version)};
  }
  return value;
}

std::string control_text(const control_json& value) {
  return value.dump(-1, ' ', true, control_json::error_handler_t::replace);
}

std::string order_key(const group_order& order) {
  if (order.what == order_kind::leave || order.what == order_kind::join) return "leave";
  if (order.what == order_kind::limit) return "limit " + order.route;
  return order.partition ? fmt::format("pause-partition {} {}", order.route, *order.partition) : "pause " + order.route;
}

control_json known_or_null(std::optional<std::int64_t> number) { return number ? control_json(*number) : nullptr; }

control_json route_as_json(const route_summary& route) {
  control_json partitions = control_json::array();
  for (const partition_summary& each : route.partitions) {
    partitions.push_back({{"topic", each.source.topic},
                          {"partition", each.source.partition},
                          {"next", known_or_null(each.next)},
                          {"lag", known_or_null(each.lag)},
                          {"blocked", each.blocked}});
  }
  return {{"name", route.name},           {"names", route.names},       {"inbox", route.has_inbox},
          {"limit", route.limit},         {"share", route.share},       {"wants", route.wants.per_second},
          {"weight", route.wants.weight}, {"finished", route.finished}, {"in_flight", route.in_flight},
          {"partitions", partitions}};
}

route_summary route_from_json(const control_fields& given) {
  route_summary route{given.text("name"),
                      given.texts("names"),
                      given.flag("inbox"),
                      given.rate("limit"),
                      given.rate("share"),
                      {given.rate("wants"), given.count("weight", INT32_MAX)},
                      given.count("finished", UINT64_MAX),
                      given.count("in_flight", UINT64_MAX)};
  if (route.names.empty()) control_fields::refuse("names");
  if (route.wants.weight == 0) control_fields::refuse("weight");
  for (const read_json& element : given.list("partitions")) {
    const control_fields each{element};
    route.partitions.push_back({{each.text("topic"), each.count("partition", INT32_MAX)},
                                each.count_if_known("next"),
                                each.count_if_known("lag"),
                                each.flag("blocked")});
  }
  return route;
}

}  // namespace

std::optional<std::int64_t> member_summary::lag() const {
  std::int64_t sum = 0;
  for (const route_summary& route : routes) {
    for (const partition_summary& each : route.partitions) {
      if (!each.lag || *each.lag > largest_control_count - sum) return std::nullopt;
      sum += *each.lag;
    }
  }
  return sum;
}

std::vector<topic_partition> member_summary::partitions() const {
  std::vector<topic_partition> all;
  for (const route_summary& route : routes) {
    for (const partition_summary& each : route.partitions) all.push_back(each.source);
  }
  return all;
}

const route_summary* member_summary::route_for(const group_order& order) const {
  const auto found = std::ranges::find_if(routes, [&](const route_summary& route) {
    const auto is_read = [&](const partition_summary& each) { return each.source.topic == order.route; };
    return route.name == order.route || std::ranges::count(route.names, order.route) > 0 ||
           std::ranges::any_of(route.partitions, is_read);
  });
  return found == routes.end() ? nullptr : &*found;
}

control_record to_record(const group_order& order) {
  control_json value{{"version", control_version}, {"order", order_words.at(static_cast<std::size_t>(order.what))}};
  if (!order.route.empty()) value["route"] = order.route;
  if (order.partition) value["partition"] = *order.partition;
  if (order.what == order_kind::limit) {
    value["per_second"] = order.rate.per_second;
    value["burst"] = order.rate.burst;
  }
  if (order.what == order_kind::leave) value["for_ms"] = order.lasts.count();
  value["by"] = order.by;
  value["at_ms"] = order.at.time_since_epoch().count();
  return {orders_partition, order_key(order), control_text(value)};
}

control_record to_record(const member_summary& summary) {
  control_json routes = control_json::array();
  for (const route_summary& each : summary.routes) routes.push_back(route_as_json(each));
  return {summaries_partition, summary_key(summary.id),
          control_text({{"version", control_version},
                        {"member", summary.id},
                        {"name", summary.name},
                        {"obeyed", summary.obeyed},
                        {"trouble", summary.trouble},
                        {"routes", routes}})};
}

std::string summary_key(const std::string& member_id) { return "member " + member_id; }

group_order read_order(const control_record& record) {
  const read_json value = parse_control_value(record);
  const control_fields given{value};
  const auto* const word = std::ranges::find(order_words, given.text("order"));
  if (word == order_words.end()) throw std::runtime_error{"it is an order that this Troupe does not know"};
  group_order order{.what = static_cast<order_kind>(word - order_words.begin()),
                    .by = given.text("by"),
                    .at = timestamp{std::chrono::milliseconds{given.count("at_ms", latest_order_ms)}}};
  if (order.what == order_kind::leave) {
    order.lasts = std::chrono::milliseconds{given.count("for_ms", std::chrono::milliseconds{longest_leave}.count())};
  } else if (order.what != order_kind::join) {
    order.route = given.text("route");
    if (order.route.empty()) control_fields::refuse("route");
  }
  if (order.what == order_kind::limit) {
    order.rate = {given.rate("per_second"), given.count("burst", INT32_MAX)};
    if (!mistakes_in(order.rate).empty()) control_fields::refuse("per_second");
  }
  if (given.has("partition")) {
    if (order.what != order_kind::pause && order.what != order_kind::resume) control_fields::refuse("partition");
    order.partition = given.count("partition", INT32_MAX);
  }
  if (order_key(order) != record.key) throw std::runtime_error{"its key is not that of its order"};
  return order;
}

member_summary read_summary(const control_record& record) {
  const read_json value = parse_control_value(record);
  const control_fields given{value};
  member_summary summary{given.text("member"), given.text("name"), given.count("obeyed", largest_control_count),
                         given.texts("trouble")};
  for (const read_json& each : given.list("routes")) summary.routes.push_back(route_from_json(control_fields{each}));
  if (summary_key(summary.id) != record.key) throw std::runtime_error{"its key is not that of its member"};
  return summary;
}

std::string describe(const group_order& order) {
  if (order.what == order_kind::leave) return "leave the group for a rewind";
  if (order.what == order_kind::join) return "join the group again";
  const std::string target =
      order.partition ? to_string({order.route, *order.partition}) : "the route of " + order.route;
  if (order.what != order_kind::limit) return (order.what == order_kind::pause ? "pause " : "resume ") + target;
  if (order.rate.per_second == 0) return "lift the limit of " + target;
  return fmt::format("limit {} to {} record{} a second", target, order.rate.per_second,
                     order.rate.per_second == 1 ? "" : "s");
}

}  // namespace troupe::core

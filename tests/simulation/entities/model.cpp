#include "simulation/entities/model.hpp"

#include <algorithm>

#include "core/formats/envelope.hpp"

namespace troupe::seeded::entities {
namespace {

constexpr std::string_view once = "Once";
constexpr std::string_view in_order = "In order";
constexpr std::string_view durable_timers = "Timers are durable";
constexpr std::string_view no_overtaking = "Timers do not overtake";

}  // namespace

void model::produced(const std::string& topic, const std::string& key, const errand& message) {
  const std::string& lane = lanes_[message.serial] = topic + ':' + key;
  for (const char* type : std::span{type_names}.first(topic == source_topics[0] ? 1 : 2)) {
    entities_[fmt::format("{}/{}", type, message.id)].by_sender[lane].push_back(
        {message.serial, message.hops, all_.time_of_day()});
  }
}

void model::committed(const output& record) {
  if (record.topic.ends_with("-dlt")) {
    const errand message = errand::parse(std::get<core::envelope>(core::open_envelope(record.value.value())).message);
    const std::string name = record.topic.substr(0, record.topic.find('-')) + '/' + record.key.value();
    if (message.what != deed::be_rejected) all_.fail("Supervised", name + " has a good message dead-lettered");
    all_.saw("a dead letter");
    return receive(entities_[name], name, lanes_.at(message.serial), message);
  }
  if (record.topic != journal_topic) return;
  all_.trace("committed: " + record.value.value());
  const journal_entry call = journal_entry::parse(record.value.value());
  entity& own = entities_[call.entity];
  if (call.calls != ++own.calls) {
    all_.fail(once, fmt::format("{} has counted {} calls, and not {}", call.entity, call.calls, own.calls));
  }
  if (call.message.what == deed::be_rejected) all_.fail(once, call.entity + " has the effects of a call that failed");
  call.message.is_timer
      ? fire(own, call)
      : receive(own, call.entity, call.sender != "-" ? call.sender : lanes_.at(call.message.serial), call.message);
  apply(own, call);
}

void model::receive(entity& own, const std::string& name, const std::string& sender, const errand& message) {
  std::deque<awaited_message>& awaited = own.by_sender[sender];
  const auto found = std::ranges::find_if(
      awaited, [&](const auto& each) { return each.serial == message.serial && each.hops == message.hops; });
  if (found == awaited.end()) {
    return all_.fail(once, fmt::format("{} gets message {} from {} again, or unsent", name, message.serial, sender));
  }
  if (found != awaited.begin()) {
    all_.fail(in_order,
              fmt::format("{} gets message {} from {} before {}", name, message.serial, sender, awaited[0].serial));
  }
  awaited.erase(found);
}

void model::fire(entity& own, const journal_entry& call) {
  const auto found = own.timers.find(call.message.timer);
  if (found == own.timers.end() || found->second.serial != call.message.serial) {
    return all_.fail(durable_timers, call.entity + " gets a timer that has fired, or was cancelled or replaced");
  }
  const timer fired = own.timers.extract(found).mapped();
  if (call.at < fired.due) all_.fail(durable_timers, call.entity + " gets a timer early");
  all_.saw(call.at > std::max(fired.due, fired.set_at) + 3s ? "a timer that is seconds late" : "a timer in time");
  for (const auto& [sender, awaited] : own.by_sender) {
    if (awaited.empty() || awaited.front().since >= std::max(fired.due, fired.set_at)) continue;
    all_.fail(no_overtaking, fmt::format("{} gets a timer before message {}, which {} had written when it fell due",
                                         call.entity, awaited.front().serial, sender));
  }
}

void model::apply(entity& own, const journal_entry& call) {
  const errand& message = call.message;
  if (call.told != "-") {
    entities_[call.told].by_sender[call.entity].push_back({message.serial, message.hops - 1, all_.time_of_day()});
    all_.saw(message.what == deed::answer ? "a reply" : "a tell");
  }
  const auto last = own.timers.find(message.timer);
  const bool ends_timer = message.what == deed::set_timer || message.what == deed::cancel_timer;
  if (ends_timer && last != own.timers.end()) {
    all_.saw(last->second.due < call.at ? "a timer that is ended after it fell due" : "a timer that is ended in time");
    own.timers.erase(last);
  }
  if (message.what == deed::set_timer) {
    own.timers[message.timer] = {message.serial, call.at + milliseconds{message.wait_ms}, call.at};
  } else if (message.what == deed::erase) {
    own.calls = 0;
    own.timers.clear();
  }
}

std::string model::outstanding() const {
  for (const auto& [name, own] : entities_) {
    for (const auto& [sender, awaited] : own.by_sender) {
      if (!awaited.empty()) return fmt::format("{} lacks message {} from {}", name, awaited.front().serial, sender);
    }
    for (const auto& [timer_name, each] : own.timers) {
      if (each.due < all_.time_of_day() + 1h) return fmt::format("the timer {} of {} has not fired", timer_name, name);
    }
  }
  return "";
}

void model::check_query(const std::string& entity, const query_result<std::int64_t>& answer) {
  const auto& own = entities_[entity];
  if (answer.state.value_or(0) == own.calls && answer.timers.size() == own.timers.size()) return;
  all_.fail("Queries", fmt::format("a query of {} finds {} calls and {} timers, and not {} and {}", entity,
                                   answer.state.value_or(0), answer.timers.size(), own.calls, own.timers.size()));
}

std::pair<std::int64_t, std::int64_t> model::census() const {
  std::pair<std::int64_t, std::int64_t> sum;
  for (const auto& [name, own] : entities_) {
    sum.first += own.calls > 0 ? 1 : 0;
    sum.second += std::ssize(own.timers);
  }
  return sum;
}

}  // namespace troupe::seeded::entities

// One record of a mailbox: reads the entity's row, calls it, and writes what has changed.
#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <troupe/detail/handler_adapter.hpp>
#include <troupe/settings.hpp>

#include "core/attempt/outputs.hpp"
#include "core/attempt/record_context.hpp"
#include "core/base/partitioner.hpp"
#include "core/state/expiry.hpp"

namespace troupe::core {
namespace {

constexpr std::size_t longest_id = 1'024;
constexpr std::size_t longest_timer_name = 256;
constexpr std::int64_t most_timers = 1'000;

// Empty for an id that can be used.
std::string fault_in_id(std::string_view id, std::string_view type) {
  if (id.empty()) return fmt::format("there is no id for {}; give one", type);
  if (id.size() <= longest_id) return "";
  return fmt::format("the id for {} has {} bytes; give one of 1 to {}", type, id.size(), longest_id);
}

const entity_plan& entity_of_type(const consumer_plan& plan, std::type_index type) {
  for (const route_plan& route : plan.routes) {
    if (route.entity && route.entity->spec->type == type) return *route.entity;
  }
  throw settings_error{{"a tell names a class that is no entity of this consumer; declare it with entity<...>()"}};
}

bool takes(const entity_plan& receiver, std::string_view message_name) {
  return std::ranges::count(receiver.spec->messages, message_name) > 0;
}

std::string unlisted(const entity_plan& receiver, std::string_view message_name) {
  return fmt::format("{} takes no message {}; give it an on() for that, and list it in its entity<...>()",
                     receiver.spec->name, message_name);
}

census census_of(const entity_row& row) {
  const std::int64_t timers = std::ranges::count_if(row.timers, [](const auto& each) { return !each.id.name.empty(); });
  return {row.state || timers > 0 ? 1 : 0, timers};
}

class call_of_entity final : public detail::entity_call {
 public:
  explicit call_of_entity(record_context& attempt)
      : attempt_{attempt}, plan_{*attempt.environment().plan}, own_{*attempt.environment().route.entity} {}

  std::optional<outcome> run(const detail::entity_receiver& receive) {
    const std::variant<envelope, timer_id> content = open();
    load();
    const auto* letter = std::get_if<envelope>(&content);
    if (letter != nullptr) sender_ = letter->sender;
    std::optional<outcome> answer = letter != nullptr ? receive(index_of(letter->message_name), letter->message, *this)
                                                      : fire(std::get<timer_id>(content), receive);
    if (!answer || answer->what == outcome::kind::done) save();
    return answer;
  }

  context& attempt() override { return attempt_; }
  [[nodiscard]] std::string_view type() const override { return own_.spec->name; }
  [[nodiscard]] std::string_view id() const override { return attempt_.record().key(); }
  [[nodiscard]] const std::optional<entity_address>& sender() const override { return sender_; }
  [[nodiscard]] const std::optional<std::string>& state() const override { return row_.state; }
  void set_state(std::string bytes) override { row_.state = std::move(bytes); }
  void erase() override { is_erased_ = true; }

  void set_timer(std::string_view name, timestamp due, detail::encoded_message message) override {
    if (name.empty() || name.size() > longest_timer_name) {
      throw invalid_output{
          fmt::format("a timer's name has {} bytes; give one of 1 to {}", name.size(), longest_timer_name)};
    }
    if (!takes(own_, message.name)) throw settings_error{{unlisted(own_, message.name)}};
    if (find_timer(name) == row_.timers.end() && census_of(row_).timers >= most_timers) {
      throw invalid_output{fmt::format("an entity may have {} timers; cancel some, or use more ids", most_timers)};
    }
    put_timer({{due, 0, std::string{name}}, std::string{message.name}, std::move(message.bytes)});
  }

  bool cancel_timer(std::string_view name) override {
    return !name.empty() && std::erase_if(row_.timers, [&](const auto& each) { return each.id.name == name; }) > 0;
  }

  void tell(std::type_index type, std::string_view to, const detail::encoded_message& message) override {
    const entity_plan& receiver = entity_of_type(plan_, type);
    if (!takes(receiver, message.name)) throw settings_error{{unlisted(receiver, message.name)}};
    send(receiver, to, message);
  }

  void tell(const entity_address& to, const detail::encoded_message& message) override {
    if (!is_topic_name(to.type)) throw invalid_output{fmt::format("{:?} cannot name a type of entity", to.type)};
    const route_plan* route = plan_.find_entity(to.type);
    if (route == nullptr) {
      throw detail::unreadable{fmt::format("this build has no entity {:?} to tell; deploy one that has", to.type)};
    }
    if (!takes(*route->entity, message.name)) throw invalid_output{unlisted(*route->entity, message.name)};
    send(*route->entity, to.id, message);
  }

 private:
  [[nodiscard]] std::variant<envelope, timer_id> open() const {
    try {
      std::variant<envelope, timer_id> content = open_envelope(attempt_.record().value());
      if (partition_of(id(), own_.mailbox.partitions) == attempt_.record().partition()) return content;
      throw std::invalid_argument{"the record is not in its entity's partition; write to one of the entity's sources"};
    } catch (const std::invalid_argument&) {
      throw detail::undecodable{std::current_exception()};
    }
  }

  void load() {
    stored_ = attempt_.store().read_key(key_);
    try {
      if (stored_) row_ = unpack_entity(*stored_);
    } catch (const std::runtime_error& error) {
      throw detail::unreadable{error.what()};
    }
    counted_ = census_of(row_);
    for (const stored_timer& each : row_.timers) indexed_.push_back(each.id);
  }

  // During a rolling upgrade, another member may know the message.
  [[nodiscard]] std::size_t index_of(std::string_view message_name) {
    const std::vector<std::string_view>& known = own_.spec->messages;
    const auto found = std::ranges::find(known, message_name);
    if (found == known.end()) {
      throw detail::unreadable{
          fmt::format("{} takes no message {:?} in this build; deploy one that does", type(), message_name)};
    }
    is_called_ = true;
    return static_cast<std::size_t>(found - known.begin());
  }

  // A tick for a timer that has been cancelled or replaced does nothing.
  std::optional<outcome> fire(const timer_id& tick, const detail::entity_receiver& receive) {
    const auto found = std::ranges::find(row_.timers, tick, &stored_timer::id);
    if (found == row_.timers.end()) return done;
    stored_timer timer = std::move(*found);
    row_.timers.erase(found);
    std::erase(indexed_, tick);        // The index lost it with the tick's transaction.
    if (attempt_.now() < tick.time) {  // The last owner's clock was ahead.
      put_timer(std::move(timer));
    } else if (!tick.name.empty()) {
      return receive(index_of(timer.message_name), timer.message, *this);
    } else if (lifetime().count() > 0) {
      is_erased_ = row_.timers.empty();  // Otherwise a timer's call renews the expiry.
    }
    return done;
  }

  // A timer that is set again for the same time to come keeps its place in the index.
  void put_timer(stored_timer next) {
    const timestamp now = attempt_.now();
    const auto found = find_timer(next.id.name);
    const bool stays = found != row_.timers.end() && found->id.time == next.id.time && next.id.time > now;
    next.id.generation = stays ? found->id.generation : attempt_.record().offset();
    next.id.time = std::max(next.id.time, now);
    (found != row_.timers.end() ? *found : row_.timers.emplace_back()) = std::move(next);
  }

  std::vector<stored_timer>::iterator find_timer(std::string_view name) {
    return std::ranges::find_if(row_.timers, [&](const stored_timer& each) { return each.id.name == name; });
  }

  [[nodiscard]] std::chrono::milliseconds lifetime() const {
    return attempt_.environment().route.options().expire_after;
  }

  void send(const entity_plan& receiver, std::string_view to, const detail::encoded_message& message) {
    if (const std::string fault = fault_in_id(to, receiver.spec->name); !fault.empty()) throw invalid_output{fault};
    attempt_.emit(make_envelope(receiver.mailbox, to, message, entity_address{own_.spec->name, std::string{id()}}));
  }

  void renew_expiry() {
    const auto found = find_timer("");
    if (lifetime().count() == 0) {
      if (found != row_.timers.end()) row_.timers.erase(found);
      return;
    }
    const auto before = found == row_.timers.end() ? std::nullopt : std::optional{found->id.time};
    put_timer({{renewed_expiry(before, attempt_.now(), lifetime())}});
  }

  void save() {
    if (is_called_) renew_expiry();
    if (is_erased_ || census_of(row_).entities == 0) row_ = {};
    const census counts = census_of(row_);
    std::optional<std::string> bytes = counts.entities > 0 ? std::optional{pack(row_)} : std::nullopt;
    if (bytes != stored_) attempt_.store().write_key(key_, std::move(bytes));
    update_index();
    attempt_.count({counts.entities - counted_.entities, counts.timers - counted_.timers});
  }

  // Timers keep their order in the row, so most are found at once.
  void update_index() {
    const auto write = [this](const timer_id& timer, std::optional<std::string> value) {
      attempt_.store().write_key(index_key({timer, std::string{id()}}), std::move(value));
    };
    auto unmatched = indexed_.begin();
    for (const stored_timer& each : row_.timers) {
      const auto found = std::find(unmatched, indexed_.end(), each.id);
      found == indexed_.end() ? write(each.id, index_value) : std::iter_swap(unmatched++, found);
    }
    for (; unmatched != indexed_.end(); ++unmatched) write(*unmatched, std::nullopt);
  }

  record_context& attempt_;
  const consumer_plan& plan_;
  const entity_plan& own_;
  const std::string key_ = entity_key(id());
  std::optional<entity_address> sender_;
  std::optional<std::string> stored_;
  entity_row row_;
  census counted_;
  std::vector<timer_id> indexed_;
  bool is_called_ = false;
  bool is_erased_ = false;
};

}  // namespace
}  // namespace troupe::core

namespace troupe::detail {

std::optional<outcome> deliver(context& attempt, const entity_receiver& receive) {
  return core::call_of_entity{dynamic_cast<core::record_context&>(attempt)}.run(receive);
}

void forward(context& attempt, std::type_index type, std::string_view id, const encoded_message& message) {
  const core::entity_plan& receiver =
      core::entity_of_type(*dynamic_cast<core::record_context&>(attempt).environment().plan, type);
  if (const std::string fault = core::fault_in_id(id, receiver.spec->name); !fault.empty()) {
    throw undecodable{
        std::make_exception_ptr(std::invalid_argument{fault + ", in the record's key or by from()'s id"})};
  }
  attempt.emit(core::make_envelope(receiver.mailbox, id, message, std::nullopt));
}

}  // namespace troupe::detail

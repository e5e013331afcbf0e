#include "simulation/entities/program.hpp"

#include <sstream>
#include <stdexcept>
#include <troupe/entity.hpp>

// Plain text is much faster than JSON.
template <>
struct troupe::codec<troupe::seeded::entities::errand> {
  static std::string encode(const seeded::entities::errand& message) { return message.text(); }
  static seeded::entities::errand decode(std::string_view bytes) { return seeded::entities::errand::parse(bytes); }
};
template <>
inline constexpr std::string_view troupe::message_name<troupe::seeded::entities::errand> = "errand";

namespace troupe::seeded::entities {
namespace {

std::string name_of(const entity_address& address) { return address.type + '/' + address.id; }

template <int Type>
class runner {
 public:
  using state = std::int64_t;

  explicit runner(stage& all) : all_{all} {}

  // It fails only after it has done everything, none of which may count then.
  outcome on(const errand& message, self<runner>& self) {
    const std::string sender = self.sender() ? name_of(self.sender().value()) : "-";
    const std::string told = carry_out(message, self);
    const journal_entry entry{name_of(self.address()), sender, told, ++self.state(), self.now(), message};
    self.emit({journal_topic, entry.entity, entry.text(), {}, 0});
    if (message.what == deed::be_rejected) return reject("it asks for that");
    if (!all_.strikes(12)) return done;
    all_.saw("a failed call");
    if (self.context().attempt() > 1 || all_.random.one_in(2)) return unavailable("by chance", 20ms);
    throw std::logic_error{"by chance"};
  }

 private:
  static std::string carry_out(const errand& message, self<runner>& self) {
    const std::string timer = std::to_string(message.timer);
    errand next{.serial = message.serial, .id = message.id, .timer = message.timer, .hops = message.hops - 1};
    switch (message.what) {
      case deed::set_timer:
        next.is_timer = true;
        next.what = message.hops > 0 ? deed::pass_on : deed::nothing;
        self.after(timer, milliseconds{message.wait_ms}, next);
        break;
      case deed::cancel_timer:
        self.cancel(timer);
        break;
      case deed::erase:
        self.erase();
        break;
      case deed::pass_on:
        next.id = (message.id + message.hops + 1) % 4;
        next.what = message.hops > 0 ? deed::pass_on : deed::answer;
        self.template tell<runner<1 - Type>>(std::to_string(next.id), next);
        return name_of({type_names.at(1 - Type), std::to_string(next.id)});
      case deed::answer:
        self.reply(next);
        return name_of(self.sender().value());
      default:
        break;
    }
    return "-";
  }

  stage& all_;
};

}  // namespace

std::string errand::text() const {
  return fmt::format("{} {} {} {} {} {} {:d}", serial, id, static_cast<int>(what), timer, wait_ms, hops, is_timer);
}

errand errand::parse(std::string_view text) {
  std::istringstream words{std::string{text}};
  errand found;
  int what = 0;
  if (!(words >> found.serial >> found.id >> what >> found.timer >> found.wait_ms >> found.hops >> found.is_timer)) {
    throw std::invalid_argument{"it is no errand"};
  }
  found.what = static_cast<deed>(what);
  return found;
}

std::string journal_entry::text() const {
  return fmt::format("{} {} {} {} {} {}", entity, sender, told, calls, at.time_since_epoch().count(), message.text());
}

journal_entry journal_entry::parse(const std::string& text) {
  std::istringstream words{text};
  journal_entry found{};
  std::int64_t at = 0;
  words >> found.entity >> found.sender >> found.told >> found.calls >> at;
  found.at = timestamp{milliseconds{at}};
  found.message = errand::parse(text.substr(static_cast<std::size_t>(words.tellg())));
  return found;
}

std::function<query_result<std::int64_t>(int, const std::string&)> declare(supervision_tree& tree, stage& all,
                                                                           const state_backend& disk) {
  route_options options = all.options;
  options.state = disk;
  auto left = tree.entity<runner<0>, errand>(type_names[0], spawn<runner<0>>(std::ref(all)), options);
  auto right = tree.entity<runner<1>, errand>(type_names[1], spawn<runner<1>>(std::ref(all)), options);
  left.from(topics{source_topics[0], source_topics[1]}, errand::parse, &errand::id);
  right.from(source_topics[1], errand::parse, &errand::id);
  return [left, right](int type, const std::string& id) { return type == 0 ? left.query(id) : right.query(id); };
}

}  // namespace troupe::seeded::entities

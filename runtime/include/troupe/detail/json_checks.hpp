// Finds the JSON value that a `from_json` changed or refused.
//
// nlohmann/json converts with `static_cast`, in templates that the linker shares with every other file of the program,
// so replacing them would break the one-definition rule. These checks look at the result instead. A number is a suspect
// if the result holds what a cast would make of it. Decoding again, with that number changed, then settles it.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <troupe/detail/json_document.hpp>
#include <troupe/detail/json_fields.hpp>
#include <vector>

namespace troupe::detail {

/// Decodes, and lists the result.
using json_trial = field_list (*)(const nlohmann::json&);

/// Keeps the time linear: at most 64 trials, and at most 4 for single values of the same field of an array or map.
class trial_budget {
 public:
  [[nodiscard]] bool spent() const { return tried_ >= 64; }
  void spend() { ++tried_; }
  bool take(const json_document& document, const json_document::node& node) {
    if (&node == last_) return true;
    if (spent() || ++by_field_[document.path(node, false)] > 4) return false;
    spend();
    last_ = &node;
    return true;
  }

 private:
  int tried_ = 0;
  const json_document::node* last_ = nullptr;
  std::map<std::string, int> by_field_;
};

/// Names the field in `message`, if that is nlohmann/json's "type must be number, but is string" or the like.
inline void refuse_wrong_type(const json_document& document, json_trial decode, std::string_view message) {
  const std::size_t start = message.find("type must be ");
  const std::size_t comma = message.rfind(", but is ");
  if (start == std::string_view::npos || comma == std::string_view::npos || comma < start) return;
  const std::string wanted{message.substr(start, comma - start)};
  trial_budget budget;
  for (const json_document::node& node : document.nodes()) {
    if (!message.ends_with(node.value->type_name()) || !budget.take(document, node)) continue;
    nlohmann::json other = nlohmann::json::binary({});
    std::string complaint;
    node.value->swap(other);
    try {
      decode(document.root());
    } catch (const std::exception& error) {
      complaint = error.what();
    }
    node.value->swap(other);
    if (complaint.ends_with(wanted + ", but is binary")) {
      document.refuse(node, std::string{message.substr(start)} + "; send that type, or change the field's");
    }
  }
}

/// Whether `real` gives `exact` back, when it is printed with as many digits. nlohmann/json may round the last one the
/// other way.
template <class Real>
bool keeps(Real real, const numeral& exact) {
  if (!std::isfinite(real)) return false;
  if (std::isnormal(real) && std::ssize(exact.digits) <= std::numeric_limits<Real>::digits10) return true;
  std::array<char, 800> text{};
  char* const last = text.data() + text.size();
  const auto same = [&](std::to_chars_result end) { return read_numeral({text.data(), end.ptr}) == exact; };
  const auto decimals = static_cast<int>(std::clamp<std::int64_t>(std::ssize(exact.digits) - 1, 0, 770));
  return same(std::to_chars(text.data(), last, real, std::chars_format::scientific)) ||
         same(std::to_chars(text.data(), last, real, std::chars_format::scientific, decimals)) ||
         read_numeral(nlohmann::json(static_cast<double>(real)).dump()) == exact;
}

/// Checks one decoded value against its document.
class json_check {
 public:
  json_check(const json_document& document, json_trial decode, field_list result)
      : document_{document}, decode_{decode}, result_{std::move(result)}, sorted_{result_.numbers} {
    std::ranges::sort(sorted_);
    for (const field& each : sorted_) types_ |= bit(each.type);
  }

  /// Throws `std::invalid_argument` for the first value that its field changed.
  void run() {
    if (sorted_.empty()) return;
    if (has(field_type::any_integer) || has(field_type::any_real)) {
      for (const node& each : document_.nodes()) {
        if (each.value->is_number()) sent_.push_back(field_of(*each.value).untyped());
      }
      std::ranges::sort(sent_);
    }
    for (const node& each : document_.nodes()) examine(each);
    trial_budget budget;
    for (auto& [type, all] : suspects_) {
      drop_coincidences(all);
      std::map<std::string, std::vector<suspect>> by_field;
      for (suspect& each : all) by_field[document_.path(*each.at, false)].push_back(std::move(each));
      for (auto& [path, alike] : by_field) settle(alike, budget);
    }
    for (const auto& [first, uses] : result_.fallbacks) examine_names(*first, uses);
  }

 private:
  using node = json_document::node;
  using change = std::pair<const node*, nlohmann::json>;

  struct suspect {
    const node* at;
    field stored;          // What the field would have made of it.
    nlohmann::json same;   // This would be stored alike,
    nlohmann::json other;  // and this would not.
    const char* why;
  };

  static constexpr const char* not_a_number = "true or false is not a number; send a number, or make the field a bool";
  static constexpr const char* not_whole =
      "the number has a fraction; send a whole number, or make the field a troupe::decimal";
  static constexpr const char* out_of_range =
      "the number is out of the field's range; send one within it, or give the field a wider type";
  static constexpr const char* not_kept =
      "the field's floating-point type cannot hold the number; send fewer digits, or use a wider type or a "
      "troupe::decimal";
  static constexpr const char* read_as_int =
      "from_json reads the number as an int, as value(name, 0) does, and it does not fit one; read it with the field's "
      "own type";
  static constexpr const char* no_such_name =
      "the enum has no such name; add it, or begin the enum's names with one of nullptr, for all that are unknown";
  static constexpr const char* too_many =
      "too many fields may have been changed by their types; read the numbers that from_json converts as "
      "troupe::decimal";

  static unsigned bit(field_type type) { return 1U << static_cast<unsigned>(type); }
  static std::size_t count(const std::vector<field>& sorted, const field& wanted) {
    return std::ranges::equal_range(sorted, wanted).size();
  }
  [[nodiscard]] bool has(field_type type) const { return (types_ & bit(type)) != 0; }
  template <class Number>
  [[nodiscard]] bool may_have() const {
    const field zero = field::of(Number{});
    return has(zero.type) || has(zero.untyped().type);
  }

  // `uses` fields hold the enum's first value. Unless its name occurs as often, an unknown one may be behind some.
  void examine_names(const field_list::fallback& first, std::ptrdiff_t uses) {
    const auto names_it = [&](const node& each) { return *each.value == first.name; };
    if (std::ranges::count_if(document_.nodes(), names_it) >= uses) return;
    std::vector<suspect> all;
    for (const node& each : document_.nodes()) {
      if (each.value->is_primitive() && !first.knows(*each.value)) {
        all.push_back({&each, first.value, first.name, first.other_name, no_such_name});
      }
    }
    // Strings first, which are the likeliest. Any field is a suspect here, so too many of them prove nothing.
    std::ranges::stable_partition(all, [](const suspect& each) { return each.at->value->is_string(); });
    trial_budget budget;
    for (const suspect& each : all) {
      if (budget.take(document_, *each.at) && is_changed(each)) document_.refuse(*each.at, each.why);
    }
  }

  void examine(const node& at) {
    const nlohmann::json& value = *at.value;
    if (!value.is_number() && !value.is_boolean()) return;
    examine_as<std::int64_t, std::uint64_t, std::int32_t, std::uint32_t, std::int16_t, std::uint16_t, std::int8_t,
               std::uint8_t, double, float>(at);
    if (value.is_number()) examine_through_int<std::int64_t, std::uint64_t, double, float>(at);
  }

  // `json.value("cents", 0)` reads an int, however wide the field is.
  template <class... Numbers>
  void examine_through_int(const node& at) {
    using limits = std::numeric_limits<int>;
    const double real = at.value->get<double>();
    const bool in_range = real > limits::min() - 1.0 && real < limits::max() + 1.0;
    if (in_range && real == std::trunc(real)) return;
    const int end = real > 0 ? limits::max() : limits::min();
    const bool is_defined = in_range || !at.value->is_number_float();
    for (const int cast : is_defined ? std::set{at.value->get<int>()} : std::set{limits::min(), end}) {
      ((may_have<Numbers>() ? suspect_if_held(at, static_cast<Numbers>(cast), read_as_int) : void()), ...);
    }
  }

  template <class... Numbers>
  void examine_as(const node& at) {
    ((may_have<Numbers>() ? examine_cast(at, Numbers{}) : void()), ...);
  }

  template <std::integral Integer>
  void examine_cast(const node& at, Integer /*type*/) {
    const nlohmann::json& value = *at.value;
    if (value.is_boolean()) return suspect_if_held(at, value.get<bool>() ? Integer{1} : Integer{0}, not_a_number);
    if (!value.is_number_float()) {
      const auto cast = value.get<Integer>();
      if (field::of(cast).untyped() != field_of(value).untyped()) suspect_if_held(at, cast, out_of_range);
      return;
    }
    using limits = std::numeric_limits<Integer>;
    const double real = value.get<double>();
    const double whole = std::trunc(real);
    if (whole >= static_cast<double>(limits::min()) && whole < std::ldexp(1.0, limits::digits)) {
      if (whole == real && read_numeral(at.text)->template as<Integer>()) return;
      const bool fraction = whole != real || read_numeral(at.text)->exponent < 0;
      return suspect_if_held(at, static_cast<Integer>(whole), fraction ? not_whole : out_of_range);
    }
    // The cast's result is undefined. Processors wrap it, or give 0, an end of the range or only the highest bit.
    const auto wrapped = static_cast<Integer>(std::abs(real) < 0x1p63 ? static_cast<std::int64_t>(real) : 0);
    const auto highest_bit = static_cast<Integer>(limits::max() / 2 + 1);
    for (const Integer each : std::set<Integer>{wrapped, 0, limits::min(), limits::max(), highest_bit, Integer(-1)}) {
      suspect_if_held(at, each, out_of_range);
    }
  }

  template <std::floating_point Real>
  void examine_cast(const node& at, Real /*type*/) {
    const nlohmann::json& value = *at.value;
    if (value.is_boolean()) return suspect_if_held(at, value.get<bool>() ? Real{1} : Real{0}, not_a_number);
    const auto cast = value.get<Real>();
    const bool short_text = at.text.size() <= std::numeric_limits<Real>::digits10 + 1U && std::isnormal(cast);
    if (value.is_number_float() ? short_text
                                : std::abs(cast) < std::ldexp(Real{1}, std::numeric_limits<Real>::digits)) {
      return;
    }
    if (count(sorted_, field::of(cast)) + count(sorted_, field::of(cast).untyped()) == 0) return;
    if (!keeps(cast, *read_numeral(at.text.empty() ? value.dump() : at.text))) suspect_if_held(at, cast, not_kept);
  }

  template <class Number>
  void suspect_if_held(const node& at, Number cast, const char* why) {
    const field typed = field::of(cast);
    for (const field& stored : {typed, typed.untyped()}) {
      if (count(sorted_, stored) == 0 || (stored != typed && is_written_back(at, stored))) continue;
      std::vector<suspect>& all = suspects_[stored.type];
      if (!all.empty() && all.back().at == &at && all.back().stored == stored) continue;
      suspect found{&at, stored, stored.as_json(), {}, why};
      if (at.value->is_boolean()) {
        found.other = !at.value->get<bool>();
      } else if constexpr (std::is_floating_point_v<Number>) {
        found.other = cast == 1 ? 2 : 1;
      } else {
        found.other = another(cast, stored.type);
      }
      // A from_json that rounds on purpose tells this from the number's whole part.
      const auto whole = static_cast<double>(cast);
      if ((why == not_whole || why == read_as_int) && std::abs(whole) < 0x1p50) {
        const double real = at.value->get<double>();
        if (std::trunc(real) == whole)
          found.same = whole + std::copysign(std::abs(real - whole) < 0.5 ? 0.75 : 0.25, real);
      }
      all.push_back(std::move(found));
    }
  }

  // A neighbour, which a from_json is likely to accept. A set would merge it with an equal one, so there it is new.
  template <std::integral Integer>
  [[nodiscard]] Integer another(Integer cast, field_type type) const {
    constexpr Integer most = std::numeric_limits<Integer>::max();
    if (result_.has_number_keys && type != field_type::any_integer) {
      const auto end = std::ranges::lower_bound(sorted_, field{type, false, field::of(most).bits});
      if (end != sorted_.begin() && end[-1].type == type) return static_cast<Integer>(end[-1].bits + 1);
    }
    return static_cast<Integer>(cast > 2 ? cast - 1 : cast + 1);
  }

  // Without a width, most large numbers would be suspects: their low byte equals some small field.
  [[nodiscard]] bool is_written_back(const node& at, const field& stored) const {
    if (!at.value->is_number()) return false;
    const field sent = field_of(*at.value).untyped();
    if (sent == stored || count(sorted_, sent) < count(sent_, sent)) return false;
    return at.text.empty() || keeps(at.value->get<double>(), *read_numeral(at.text));
  }

  // Decodes with these changes, and undoes them. Nothing if the from_json refuses them.
  [[nodiscard]] std::optional<std::vector<field>> decode_with(std::vector<change> changes) const {
    std::optional<std::vector<field>> numbers;
    for (auto& [at, value] : changes) at->value->swap(value);
    try {
      numbers = decode_(document_.root()).numbers;
    } catch (const std::exception&) {
      numbers.reset();
    }
    for (auto& [at, value] : changes) at->value->swap(value);
    return numbers;
  }

  // Changes these suspects of one type at once, and drops those that no field follows, or that one holds unchanged.
  void drop_coincidences(std::vector<suspect>& all) const {
    std::vector<change> changes;
    std::map<field, int> unexplained;
    for (const suspect& each : all) {
      if (!changes.empty() && changes.back().first == each.at) continue;
      changes.emplace_back(each.at, each.other);
      if (each.at->value->is_number_integer()) ++unexplained[field_of(*each.at->value).untyped()];
    }
    const auto after = decode_with(changes);
    if (!after || after->size() != sorted_.size()) return;
    std::set<field> gone;
    std::set<nlohmann::json> came;
    for (std::size_t index = 0; index < after->size(); ++index) {
      const field& before = result_.numbers[index];
      if ((*after)[index] == before) continue;
      gone.insert(before);
      came.insert((*after)[index].as_json());
      if (const auto sent = unexplained.find(before); sent != unexplained.end()) --sent->second;
    }
    std::erase_if(all, [&](const suspect& each) {
      const nlohmann::json& sent = *each.at->value;
      const nlohmann::json& tried = std::ranges::lower_bound(changes, each.at, {}, &change::first)->second;
      return !gone.contains(each.stored) || (tried.is_number() && !came.contains(tried)) ||
             (sent.is_number_integer() && unexplained.at(field_of(sent).untyped()) <= 0);
    });
  }

  // Takes the suspects of one field, in all elements of its array.
  void settle(std::vector<suspect>& alike, trial_budget& budget) const {
    if (budget.spent()) document_.refuse(*alike.front().at, too_many);
    if (alike.size() > 4) {
      budget.spend();
      drop_coincidences(alike);
    }
    for (const suspect& each : alike) {
      if (budget.spent()) document_.refuse(*each.at, too_many);
      if (budget.take(document_, *each.at) && is_changed(each)) document_.refuse(*each.at, each.why);
    }
  }

  [[nodiscard]] bool is_changed(const suspect& each) const {
    if (const auto after = decode_with({{each.at, each.other}})) {
      const bool left = std::cmp_less(std::ranges::count(*after, each.stored), count(sorted_, each.stored));
      const bool unmerged = result_.has_number_keys && after->size() > sorted_.size();
      if (!left && !unmerged) return false;
    } else if (each.why == no_such_name) {
      return false;
    }
    // A from_json may refuse the fraction itself, as one that checks a range does.
    auto with_same = decode_with({{each.at, each.same}});
    if (!with_same) with_same = decode_with({{each.at, each.stored.as_json()}});
    return with_same == result_.numbers;
  }

  const json_document& document_;
  json_trial decode_;
  field_list result_;
  std::vector<field> sorted_;
  std::vector<field> sent_;
  unsigned types_ = 0;
  std::map<field_type, std::vector<suspect>> suspects_;
};

}  // namespace troupe::detail

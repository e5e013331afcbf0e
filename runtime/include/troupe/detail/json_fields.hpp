// Lists the numbers that a decoded value holds.
#pragma once

#include <algorithm>
#include <bit>
#include <chrono>
#include <compare>
#include <cstdint>
#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <ranges>
#include <set>
#include <string_view>
#include <troupe/decimal.hpp>
#include <tuple>
#include <type_traits>
#include <utility>
#include <valarray>
#include <variant>
#include <vector>

namespace troupe::detail {

/// A field's type. `to_json` hides the width, which leaves `any_integer` and `any_real`.
enum class field_type { i8, u8, i16, u16, i32, u32, i64, u64, any_integer, f32, f64, any_real };

/// A number in a decoded value.
struct field {
  field_type type;
  bool negative;       ///< Only for integers.
  std::uint64_t bits;  ///< Of a 64-bit integer, or of a double.

  auto operator<=>(const field&) const = default;

  template <class Number>
  static field of(Number number) {
    if constexpr (std::is_floating_point_v<Number>) {
      return {sizeof number == sizeof(float) ? field_type::f32 : field_type::f64, false,
              std::bit_cast<std::uint64_t>(static_cast<double>(number))};
    } else {
      constexpr auto type = 2 * std::countr_zero(std::min(sizeof number, sizeof bits)) + std::is_unsigned_v<Number>;
      // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number here.
      return {static_cast<field_type>(type), std::cmp_less(+number, 0), static_cast<std::uint64_t>(number)};
    }
  }

  [[nodiscard]] bool is_real() const { return type >= field_type::f32; }
  [[nodiscard]] field untyped() const {
    return {is_real() ? field_type::any_real : field_type::any_integer, negative, bits};
  }
  [[nodiscard]] nlohmann::json as_json() const {
    if (is_real()) return std::bit_cast<double>(bits);
    return negative ? nlohmann::json(static_cast<std::int64_t>(bits)) : nlohmann::json(bits);
  }
};

/// `number` is any JSON number.
inline field field_of(const nlohmann::json& number) {
  if (number.is_number_float()) return field::of(number.get<double>());
  return number.is_number_unsigned() ? field::of(number.get<std::uint64_t>()) : field::of(number.get<std::int64_t>());
}

/// Initialises any member of `Whole` but a base or a union, with which a structured binding may not compile.
template <class Whole>
struct plain_member {
  template <class Part>
  requires(!std::is_base_of_v<Part, Whole> && !std::is_union_v<Part>) operator Part() const;

 private:
  // If it were deleted, Clang would initialise the part's own first member instead.
  template <class Part>
  requires(std::is_base_of_v<Part, Whole> || std::is_union_v<Part>) operator Part() const;
};

/// Initialises any member.
struct any_member {
  template <class Part>
  operator Part() const;
};

// `{}` initialises exactly one member, even an array. Each case applies to structs with just that many.
#define TROUPE_EMPTY(name) {},
#define TROUPE_PLAIN(name) plain_member<Whole>{},
#define TROUPE_EACH(...) NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(__VA_ARGS__))
// clang-format off
#define TROUPE_CASE(...)                                                              \
  if constexpr (!requires { Whole{TROUPE_EACH(TROUPE_EMPTY, __VA_ARGS__) {}}; }) {    \
    if constexpr (requires { Whole{TROUPE_EACH(TROUPE_EMPTY, __VA_ARGS__)};           \
                             Whole{TROUPE_EACH(TROUPE_PLAIN, __VA_ARGS__)}; } &&      \
                  !requires { Whole{TROUPE_EACH(TROUPE_EMPTY, __VA_ARGS__) any_member{}}; }) { \
      const auto& [__VA_ARGS__] = whole;                                              \
      visit(__VA_ARGS__);                                                             \
      return std::true_type{};                                                        \
    } else {                                                                          \
      return std::false_type{};                                                       \
    }                                                                                 \
  } else
#define TROUPE_CASES(p, ...)                                                                               \
  TROUPE_CASE(__VA_ARGS__) TROUPE_CASE(__VA_ARGS__, p##1) TROUPE_CASE(__VA_ARGS__, p##1, p##2)             \
  TROUPE_CASE(__VA_ARGS__, p##1, p##2, p##3) TROUPE_CASE(__VA_ARGS__, p##1, p##2, p##3, p##4)              \
  TROUPE_CASE(__VA_ARGS__, p##1, p##2, p##3, p##4, p##5) TROUPE_CASE(__VA_ARGS__, p##1, p##2, p##3, p##4, p##5, p##6) \
  TROUPE_CASE(__VA_ARGS__, p##1, p##2, p##3, p##4, p##5, p##6, p##7)
#define TROUPE_EIGHT(p) p##0, p##1, p##2, p##3, p##4, p##5, p##6, p##7

/// Calls `visit` with all members of an aggregate that has up to 48. The result's type says whether it could.
template <class Whole, class Visit>
auto visit_members([[maybe_unused]] const Whole& whole, [[maybe_unused]] const Visit& visit) {
  TROUPE_CASES(a, a0)
  TROUPE_CASES(b, TROUPE_EIGHT(a), b0)
  TROUPE_CASES(c, TROUPE_EIGHT(a), TROUPE_EIGHT(b), c0)
  TROUPE_CASES(d, TROUPE_EIGHT(a), TROUPE_EIGHT(b), TROUPE_EIGHT(c), d0)
  TROUPE_CASES(e, TROUPE_EIGHT(a), TROUPE_EIGHT(b), TROUPE_EIGHT(c), TROUPE_EIGHT(d), e0)
  TROUPE_CASES(f, TROUPE_EIGHT(a), TROUPE_EIGHT(b), TROUPE_EIGHT(c), TROUPE_EIGHT(d), TROUPE_EIGHT(e), f0)
  { return std::false_type{}; }
}
// clang-format on
#undef TROUPE_EIGHT
#undef TROUPE_CASES
#undef TROUPE_CASE
#undef TROUPE_EACH
#undef TROUPE_PLAIN
#undef TROUPE_EMPTY

template <class Value, template <class...> class Template>
inline constexpr bool is_a = false;
template <template <class...> class Template, class... Arguments>
inline constexpr bool is_a<Template<Arguments...>, Template> = true;

template <class Value>
concept tuple_like = requires {
  std::tuple_size<Value>::value;
};

/// Not a `std::filesystem::path`, whose elements are paths.
template <class Value>
concept container = std::ranges::forward_range<const Value> && !std::same_as<std::ranges::range_value_t<Value>, Value>;

/// Whether `NLOHMANN_JSON_SERIALIZE_ENUM` names its values: only that `from_json` takes any type as the JSON.
template <class Value>
concept named_enum = std::is_enum_v<Value> && requires(const std::monostate& any, Value& value) {
  from_json(any, value);
  nlohmann::json(value);
};

/// What the checks see of a decoded value.
class field_list {
 public:
  /// An enum that has the value which `NLOHMANN_JSON_SERIALIZE_ENUM` gives to every unknown name.
  struct fallback {
    field value;
    nlohmann::json name;
    nlohmann::json other_name;
    bool (*knows)(const nlohmann::json& name);
  };

  std::vector<field> numbers;
  std::map<const fallback*, std::ptrdiff_t> fallbacks;  ///< How often each occurs.
  bool has_number_keys = false;                         ///< In a set or map, which merges equal ones.

  template <class Value>
  void add(const Value& value) {
    const auto add_all = [this](const auto&... each) { (this->add(each), ...); };
    if constexpr (std::is_same_v<Value, bool> || std::is_same_v<Value, decimal> || std::is_pointer_v<Value> ||
                  std::is_null_pointer_v<Value>) {
      return;
    } else if constexpr (std::is_arithmetic_v<Value>) {
      numbers.push_back(field::of(value));
    } else if constexpr (std::is_enum_v<Value>) {
      add_enum(value);
    } else if constexpr (nlohmann::detail::is_basic_json<Value>::value) {
      add_json(value, true);
    } else if constexpr (std::is_array_v<Value>) {
      for (const auto& each : value) add(each);
    } else if constexpr (requires { value.substr(0).compare(value); }) {
      return;
    } else if constexpr (is_a<Value, std::variant>) {
      if (!value.valueless_by_exception()) std::visit(add_all, value);
    } else if constexpr (requires { value.has_value() ? sizeof *value : 0; }) {
      if (value.has_value()) add(*value);
    } else if constexpr (is_a<Value, std::unique_ptr> || is_a<Value, std::shared_ptr>) {
      if constexpr (requires { sizeof *value; }) add_pointer(value);
    } else if constexpr (is_a<Value, std::chrono::duration>) {
      add(value.count());
    } else if constexpr (is_a<Value, std::chrono::time_point>) {
      add(value.time_since_epoch());
    } else if constexpr (std::is_aggregate_v<Value> && !std::is_union_v<Value> && !tuple_like<Value>) {
      if constexpr (decltype(visit_members(value, add_all))::value) {
        visit_members(value, add_all);
      } else {
        add_written(value);
      }
    } else if constexpr (container<Value> || is_a<Value, std::valarray>) {
      has_number_keys |= requires { requires std::is_arithmetic_v<typename Value::key_type>; };
      for (const auto& each : value) add(each);
    } else if constexpr (is_a<Value, std::pair> || is_a<Value, std::tuple>) {
      std::apply(add_all, value);
    } else {
      add_written(value);
    }
  }

 private:
  template <class Json>
  void add_json(const Json& value, bool typed) {
    if (value.is_number()) {
      const field number = field_of(value);
      numbers.push_back(typed ? number : number.untyped());
    } else if (value.is_structured()) {
      for (const Json& each : value) add_json(each, typed);
    }
  }

  template <class Value>
  void add_written([[maybe_unused]] const Value& value) {
    if constexpr (requires(nlohmann::json & out) { nlohmann::adl_serializer<Value>::to_json(out, value); }) {
      nlohmann::json written;
      try {
        nlohmann::adl_serializer<Value>::to_json(written, value);
      } catch (const std::exception&) {
        return;  // A value that cannot be written still decodes.
      }
      add_json(written, false);
    }
  }

  template <class Pointer>
  void add_pointer(const Pointer& pointer) {
    if (!pointer) return;
    if constexpr (is_a<Pointer, std::shared_ptr>) {
      if (!shared_.insert(pointer.get()).second) return;  // There may be a cycle.
    }
    add(*pointer);
  }

  template <class Enum>
  void add_enum(Enum value) {
    using number = std::underlying_type_t<Enum>;
    numbers.push_back(field::of(static_cast<number>(value)));
    if constexpr (named_enum<Enum>) {
      static const fallback unknown = fallback_of<Enum>();
      if (!unknown.name.is_null() && unknown.value == numbers.back()) ++fallbacks[&unknown];
    }
  }

  // The name is null if the enum asks for a fallback, by a first name of `nullptr`, or if it refuses unknown names.
  template <class Enum>
  static fallback fallback_of() {
    using number = std::underlying_type_t<Enum>;
    const auto knows = [](const nlohmann::json& name) { return nlohmann::json(name.get<Enum>()) == name; };
    try {
      const auto first = nlohmann::json::binary({}).get<Enum>();
      fallback found{field::of(static_cast<number>(first)), first, first, knows};
      for (int each = 0; each < 1'024 && found.other_name == found.name; ++each) {
        found.other_name = static_cast<Enum>(each);
      }
      return found;
    } catch (const std::exception&) {
      return {{}, {}, {}, knows};
    }
  }

  std::set<const volatile void*> shared_;
};

}  // namespace troupe::detail

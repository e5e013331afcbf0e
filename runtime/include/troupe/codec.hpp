// How an entity's state and messages become bytes. Only a program that includes this needs nlohmann/json.
#pragma once

#include <concepts>
#include <string>
#include <string_view>
#include <troupe/detail/json_codec.hpp>

/// Gives a struct a JSON form and, for use as a message, its name. Write it after the struct, in its namespace, with
/// all its fields: `TROUPE_JSON(placed, sku, quantity)`. `troupe::json<T>()` requires every field that is no
/// `std::optional`. In stored state and messages, a missing field keeps its default, so a new build can add one.
#define TROUPE_JSON(Type, ...)                                                                                   \
  [[maybe_unused]] constexpr std::string_view troupe_name(const Type* /*of*/) { return #Type; }                  \
  [[maybe_unused]] inline void to_json(nlohmann::json& troupe_out, [[maybe_unused]] const Type& troupe_value) {  \
    troupe_out = nlohmann::json::object();                                                                       \
    __VA_OPT__(NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(TROUPE_DETAIL_WRITE, __VA_ARGS__)))                      \
  }                                                                                                              \
  [[maybe_unused]] inline void from_json(const nlohmann::json& troupe_in, [[maybe_unused]] Type& troupe_value) { \
    ::troupe::detail::field_reader troupe_fields{troupe_in};                                                     \
    __VA_OPT__(NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(TROUPE_DETAIL_READ, __VA_ARGS__)))                       \
    troupe_fields.finish();                                                                                      \
  }
#define TROUPE_DETAIL_WRITE(field) ::troupe::detail::write_field(troupe_out[#field], troupe_value.field);
#define TROUPE_DETAIL_READ(field) troupe_fields.read(#field, troupe_value.field);

namespace troupe {

/// JSON, unless you specialise it with `static std::string encode(const Value&)` and
/// `static Value decode(std::string_view)`. Both may throw, and several threads call them at once.
template <class Value>
struct codec : detail::json_codec<Value> {};

/// A type whose `codec` works.
template <class Value>
concept has_codec = requires(const Value& value, std::string_view bytes) {
  { codec<Value>::encode(value) } -> std::convertible_to<std::string>;
  { codec<Value>::decode(bytes) } -> std::same_as<Value>;
};

/// What a mailbox calls a message's type: the name that was given to `TROUPE_JSON`. Specialise it for a type with
/// another codec, or to keep the name when you rename the type.
template <class Message>
inline constexpr std::string_view message_name = detail::declared_name<Message>();

/// `value` as its codec writes it, for `emit`.
template <has_codec Value>
[[nodiscard]] std::string encode(const Value& value) {
  return codec<Value>::encode(value);
}

}  // namespace troupe

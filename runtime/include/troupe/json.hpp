// A decoder for JSON. Only a program that includes this needs nlohmann/json.
#pragma once

#include <exception>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <troupe/decimal.hpp>
#include <troupe/detail/json_checks.hpp>
#include <troupe/detail/json_document.hpp>
#include <troupe/detail/json_fields.hpp>
#include <utility>

namespace troupe {
namespace detail {

/// Marks the document that this thread decodes, in which a `decimal` finds its digits.
class json_scope {
 public:
  static inline thread_local json_document* current = nullptr;

  explicit json_scope(json_document& document) : outer_{std::exchange(current, &document)} {}
  json_scope(const json_scope&) = delete;
  json_scope& operator=(const json_scope&) = delete;
  ~json_scope() { current = outer_; }

 private:
  json_document* outer_;
};

template <class Value>
field_list fields_of(const Value& value) {
  field_list fields;
  fields.add(value);
  return fields;
}

template <class Value>
Value decode_json(std::string_view text) {
  json_document document{text};
  const json_scope scope{document};
  const json_trial trial = [](const nlohmann::json& json) { return fields_of(json.get<Value>()); };
  if constexpr (std::is_same_v<Value, nlohmann::json>) {
    json_check{document, trial, fields_of(document.root())}.run();
    return document.take();
  } else {
    try {
      auto value = document.root().get<Value>();
      json_check{document, trial, fields_of(value)}.run();
      return value;
    } catch (const nlohmann::json::type_error& error) {
      refuse_wrong_type(document, trial, error.what());
      throw;
    }
  }
}

inline decimal read_decimal(const nlohmann::json& json) {
  if (json.is_string()) return decimal{json.get_ref<const std::string&>()};
  if (json.is_number_integer()) return decimal{json.dump()};
  if (!json.is_number()) throw bad_decimal{"a decimal must be a number, or a string that holds one"};
  const std::string_view text = json_scope::current != nullptr ? json_scope::current->text_of(json) : "";
  if (text.empty()) {
    throw bad_decimal{"the number is already a double; read it within troupe::json<T>(), and not from a copy"};
  }
  return decimal{text};
}

}  // namespace detail

/// Reads a number or a string. A number with a fraction has its digits only within `troupe::json`, and throws
/// elsewhere.
inline void from_json(const nlohmann::json& json, decimal& read) {
  try {
    read = detail::read_decimal(json);
  } catch (const detail::bad_decimal& error) {
    detail::json_document* const document = detail::json_scope::current;
    if (const auto* const node = document != nullptr ? document->find(json) : nullptr) {
      document->refuse(*node, error.what());
    }
    throw;
  }
}

/// Writes a string, since nlohmann/json would round a number.
inline void to_json(nlohmann::json& json, const decimal& number) { json = number.to_string(); }

/// Decodes a value as JSON, into any type that has a `from_json`: `app.route("orders", troupe::json<order>(), ship)`.
/// A number that its field would change is an error that names the field. To tell, it may call `from_json` again with
/// changed numbers, so that must have no side effects.
template <class Value = nlohmann::json>
[[nodiscard]] auto json() {
  constexpr bool readable = requires(const nlohmann::json& document) { document.get<Value>(); };
  static_assert(readable,
                "troupe::json<T>() needs a from_json for T; after the struct, write "
                "NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(T, its fields...)");
  return []([[maybe_unused]] std::string_view text) -> Value {
    if constexpr (readable) {
      return detail::decode_json<Value>(text);
    } else {
      std::terminate();
    }
  };
}

}  // namespace troupe

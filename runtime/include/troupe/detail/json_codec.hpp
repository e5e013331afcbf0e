// The default codec, and what `TROUPE_JSON` expands to. Not part of the API.
#pragma once

#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <troupe/context.hpp>
#include <troupe/json.hpp>
#include <utility>

namespace troupe::detail {

/// Marks that this thread reads what some build of the program has stored, perhaps with other fields.
class stored_json_scope : private pinned {
 public:
  static inline thread_local stored_json_scope* current = nullptr;

  stored_json_scope() : outer_{std::exchange(current, this)} {}
  ~stored_json_scope() override { current = outer_; }

  bool has_unknown_fields = false;

 private:
  stored_json_scope* outer_;
};

/// Adds `std::optional`, and times in milliseconds, to what nlohmann/json knows.
template <class Field>
void write_field(nlohmann::json& out, const Field& value) {
  if constexpr (is_a<Field, std::optional>) {
    if (value) write_field(out, *value);
  } else if constexpr (std::same_as<Field, timestamp>) {
    out = value.time_since_epoch().count();
  } else if constexpr (std::same_as<Field, std::chrono::milliseconds>) {
    out = value.count();
  } else {
    out = value;
  }
}

template <class Field>
void read_field(const nlohmann::json& in, Field& value) {
  if constexpr (is_a<Field, std::optional>) {
    value.reset();
    if (!in.is_null()) read_field(in, value.emplace());
  } else if constexpr (std::same_as<Field, timestamp> || std::same_as<Field, std::chrono::milliseconds>) {
    value = Field{std::chrono::milliseconds{in.get<std::int64_t>()}};
  } else {
    in.get_to(value);
  }
}

/// Reads one object's fields.
class field_reader {
 public:
  explicit field_reader(const nlohmann::json& object) : object_{object} {
    // The error of a number names the types, as `troupe::json` expects.
    if (!object.is_object()) std::ignore = object.get<nlohmann::json::object_t>();
  }

  template <class Field>
  void read(const char* name, Field& value) {
    if (const auto found = object_.find(name); found != object_.end()) {
      read_field(*found, value);
      ++known_;
    } else if (!is_a<Field, std::optional> && stored_json_scope::current == nullptr) {
      throw std::invalid_argument{"the field " + std::string{name} +
                                  " is missing; send it, or make it a std::optional"};
    }
  }

  void finish() const {
    if (stored_json_scope::current != nullptr && known_ < object_.size()) {
      stored_json_scope::current->has_unknown_fields = true;
    }
  }

 private:
  const nlohmann::json& object_;
  std::size_t known_ = 0;
};

/// Refuses what could be written, and never read again.
// NOLINTNEXTLINE(misc-no-recursion): at most `deepest_json` deep.
inline void check_storable(const nlohmann::json& value, int depth = 0) {
  if (value.is_number_float() && !std::isfinite(value.get<double>())) {
    throw invalid_output{"JSON cannot hold a number that is infinite or NaN; check the calculation"};
  }
  if (!value.is_structured()) return;
  if (depth >= deepest_json) throw invalid_output{"the value nests more than 256 levels deep; flatten it"};
  for (const nlohmann::json& each : value) check_storable(each, depth + 1);
}

/// Gives `next` the fields of `stored` that `known`, which is the same as this build reads it, lacks.
// NOLINTNEXTLINE(misc-no-recursion): likewise.
inline void keep_unknown_fields(const nlohmann::json& stored, const nlohmann::json& known, nlohmann::json& next) {
  if (stored.is_array() && known == next) next = stored;
  if (!stored.is_object() || !known.is_object() || !next.is_object()) return;
  for (const auto& field : stored.items()) {
    if (!known.contains(field.key())) {
      next.emplace(field.key(), field.value());
    } else if (next.contains(field.key())) {
      keep_unknown_fields(field.value(), known[field.key()], next[field.key()]);
    }
  }
}

/// Has nothing for a type with no JSON form.
template <class Value>
struct json_codec {};

template <class Value>
requires requires(const Value& value, const nlohmann::json& document) {
  nlohmann::json(value);
  document.get<Value>();
}
struct json_codec<Value> {
  static std::string encode(const Value& value) { return text_of(nlohmann::json(value)); }
  static Value decode(std::string_view bytes) {
    bool unused = false;
    return decode_state(bytes, unused);
  }

  static Value decode_state(std::string_view bytes, bool& has_unknown_fields) {
    const stored_json_scope scope;
    auto value = decode_json<Value>(bytes);
    has_unknown_fields = scope.has_unknown_fields;
    return value;
  }
  /// During a rolling upgrade, an old member must not erase what a new one has stored.
  static std::string encode_over(const Value& value, std::string_view stored) {
    nlohmann::json next(value);
    keep_unknown_fields(nlohmann::json::parse(stored), nlohmann::json(decode(stored)), next);
    return text_of(next);
  }

 private:
  static std::string text_of(const nlohmann::json& value) {
    check_storable(value);
    return value.dump();
  }
};

/// Empty without `TROUPE_JSON`.
template <class Message>
constexpr std::string_view declared_name() {
  if constexpr (requires(const Message* any) { troupe_name(any); }) {
    return troupe_name(static_cast<const Message*>(nullptr));
  } else {
    return {};
  }
}

}  // namespace troupe::detail

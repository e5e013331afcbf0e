// The fields of Troupe's binary formats.
#pragma once

#include <fmt/core.h>

#include <concepts>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <troupe/record.hpp>

#include "core/formats/java_numbers.hpp"

namespace troupe::core {

/// A number is big-endian. Bytes follow their 32-bit size, and a list its 32-bit count. -1 stands for nothing.
class packer {
 public:
  explicit packer(std::string_view format) : bytes_{format} {}

  void number(std::int64_t value) { bytes_ += big_endian(value); }
  void small(std::int32_t value) { bytes_ += big_endian(value); }
  void count(std::size_t size) { small(static_cast<std::int32_t>(size)); }

  void text(std::optional<std::string_view> value) {
    value ? count(value->size()) : small(-1);
    bytes_ += value.value_or("");
  }

  void record(const output& value) {
    text(value.topic);
    text(value.key);
    text(value.value);
    small(value.partition.value_or(-1));
    number(value.timestamp ? value.timestamp->time_since_epoch().count() : -1);
    count(value.headers.size());
    for (const header& each : value.headers) {
      text(each.name);
      text(each.value);
    }
  }

  std::string finish() && { return std::move(bytes_); }

 private:
  std::string bytes_;
};

/// Reads what a `packer` has written. Throws `std::runtime_error` for anything else.
class unpacker {
 public:
  /// `format` is a line, which names it in errors.
  unpacker(std::string_view bytes, std::string_view format)
      : unpacker{bytes, format, format.substr(0, format.size() - 1)} {}
  unpacker(std::string_view bytes, std::string_view format, std::string_view name) : rest_{bytes}, name_{name} {
    require(rest_.starts_with(format));
    rest_.remove_prefix(format.size());
  }

  std::int64_t number() { return read_number(take(sizeof(std::int64_t))).value_or(0); }
  std::int32_t small() { return static_cast<std::int32_t>(read_number(take(sizeof(std::int32_t))).value_or(0)); }
  std::uint32_t id() { return static_cast<std::uint32_t>(small()); }

  std::optional<std::string> nullable() {
    const std::int32_t size = small();
    if (size == -1) return std::nullopt;
    return std::string{take(static_cast<std::uint32_t>(size))};
  }
  std::string text() { return std::string{take(id())}; }

  template <std::invocable Each>
  void list(Each read_one) {
    for (std::uint32_t left = id(); left > 0; --left) read_one();
  }

  output record() {
    output value{text(), nullable(), nullable()};
    if (const std::int32_t partition = small(); partition >= 0) value.partition = partition;
    if (const std::int64_t time = number(); time >= 0) value.timestamp = timestamp{std::chrono::milliseconds{time}};
    list([&] { value.headers.push_back({text(), nullable()}); });
    return value;
  }

  void require(bool holds) const {
    if (holds) return;
    throw std::runtime_error{fmt::format(
        "the store has data that is not {}; upgrade Troupe if a newer one wrote it, or restore the store", name_)};
  }
  void finish() const { require(rest_.empty()); }

 private:
  std::string_view take(std::size_t size) {
    require(size <= rest_.size());
    const std::string_view taken = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return taken;
  }

  std::string_view rest_;
  std::string_view name_;
};

}  // namespace troupe::core

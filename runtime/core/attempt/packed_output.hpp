// Outputs as runs of bytes, so that many share one allocation on their way from a handler's thread to the producer's.
#pragma once

#include <absl/container/inlined_vector.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <troupe/record.hpp>

#include "core/formats/header_bytes.hpp"

namespace troupe::core {

/// An `output` that never changes, and is cheap to copy. It keeps the whole block that it lies in, so whoever may hold
/// one for longer than its neighbours must hold its `detached` copy.
class packed_output {
 public:
  /// In a block of its own.
  explicit packed_output(const output& record);

  /// A zero byte follows it.
  [[nodiscard]] std::string_view topic() const { return {text(), fields().topic_size}; }
  [[nodiscard]] nullable_bytes key() const { return field_at(fields().topic_size + 1, fields().key_size); }
  [[nodiscard]] nullable_bytes value() const { return field_at(fields().value_at, fields().value_size); }
  /// For `take_field`.
  [[nodiscard]] std::string_view headers() const { return {text() + fields().headers_at, fields().headers_size}; }
  [[nodiscard]] std::optional<std::int32_t> partition() const { return fields().partition; }
  [[nodiscard]] std::optional<timestamp> time() const { return fields().time; }
  /// As `core::wire_size`.
  [[nodiscard]] std::size_t wire_size() const { return fields().wire_size; }

  [[nodiscard]] output unpack() const;
  /// The same, in a block of its own.
  [[nodiscard]] packed_output detached() const;

 private:
  friend class output_packer;

  // The topic, the key, the value and the headers follow it, and the places count from there.
  struct layout {
    std::optional<timestamp> time;
    std::optional<std::int32_t> partition;
    std::uint32_t wire_size;
    std::uint32_t topic_size;
    field_size key_size;
    std::uint32_t value_at;
    field_size value_size;
    std::uint32_t headers_at;
    std::uint32_t headers_size;

    [[nodiscard]] std::size_t total_size() const { return sizeof(layout) + headers_at + headers_size; }
  };

  explicit packed_output(std::shared_ptr<const layout> place) : place_{std::move(place)} {}

  [[nodiscard]] const layout& fields() const { return *place_; }
  [[nodiscard]] const char* text() const { return reinterpret_cast<const char*>(place_.get() + 1); }
  [[nodiscard]] nullable_bytes field_at(std::size_t at, field_size size) const {
    return size == null_field ? std::nullopt : nullable_bytes{{text() + at, static_cast<std::size_t>(size)}};
  }

  std::shared_ptr<const layout> place_;
};

/// One attempt's outputs, in order.
using output_list = absl::InlinedVector<packed_output, 1>;

/// Fills blocks that begin with room for one output, and grow as more come. Another thread may read those that it has
/// returned while it goes on.
class output_packer {
 public:
  [[nodiscard]] packed_output pack(const output& record);
  [[nodiscard]] packed_output pack(const packed_output& record);

 private:
  [[nodiscard]] packed_output place(const packed_output::layout& fields, char*& text);

  std::shared_ptr<std::uint64_t[]> block_;  // NOLINT(*-avoid-c-arrays)
  std::size_t words_ = 0;
  std::size_t used_ = 0;
};

}  // namespace troupe::core

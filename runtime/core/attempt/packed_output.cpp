#include "core/attempt/packed_output.hpp"

#include <algorithm>
#include <cstring>
#include <new>
#include <utility>

#include "core/attempt/outputs.hpp"

namespace troupe::core {
namespace {

constexpr std::size_t largest_shared_block = 32 << 10;

field_size size_of(const std::optional<std::string>& bytes) {
  return bytes ? static_cast<field_size>(bytes->size()) : null_field;
}

std::uint32_t length_of(const std::optional<std::string>& bytes) {
  return bytes ? static_cast<std::uint32_t>(bytes->size()) : 0;
}

}  // namespace

packed_output::packed_output(const output& record) : packed_output{output_packer{}.pack(record)} {}

output packed_output::unpack() const {
  return {std::string{topic()},
          std::optional<std::string>{key()},
          std::optional<std::string>{value()},
          unpack_headers(headers()),
          partition(),
          time()};
}

packed_output packed_output::detached() const { return output_packer{}.pack(*this); }

packed_output output_packer::pack(const output& record) {
  std::string headers;
  for (const auto& [name, value] : record.headers) {
    append_field(headers, name);
    append_field(headers, value);
  }
  const auto topic_size = static_cast<std::uint32_t>(record.topic.size());
  const std::uint32_t value_at = topic_size + 1 + length_of(record.key);
  const std::uint32_t headers_at = value_at + length_of(record.value);
  char* text = nullptr;
  packed_output packed = place(
      {record.timestamp, record.partition, static_cast<std::uint32_t>(wire_size(record)), topic_size,
       size_of(record.key), value_at, size_of(record.value), headers_at, static_cast<std::uint32_t>(headers.size())},
      text);
  std::memcpy(text, record.topic.c_str(), topic_size + 1);
  if (record.key) std::ranges::copy(*record.key, text + topic_size + 1);
  if (record.value) std::ranges::copy(*record.value, text + value_at);
  std::ranges::copy(headers, text + headers_at);
  return packed;
}

packed_output output_packer::pack(const packed_output& record) {
  char* text = nullptr;
  packed_output copy = place(record.fields(), text);
  std::memcpy(text, record.text(), record.fields().total_size() - sizeof(packed_output::layout));
  return copy;
}

// A large output leaves the open block to the small ones.
packed_output output_packer::place(const packed_output::layout& fields, char*& text) {
  using word = std::uint64_t;
  const std::size_t words = (fields.total_size() + sizeof(word) - 1) / sizeof(word);
  const auto allocate = [](std::size_t count) {
    return std::make_shared_for_overwrite<word[]>(count);
  };  // NOLINT(*-avoid-c-arrays)
  const bool is_large = fields.total_size() > largest_shared_block / 4;
  if (!is_large && used_ + words > words_) {
    const std::size_t grown = std::clamp(2 * words_, words, largest_shared_block / sizeof(word));
    block_ = allocate(grown);
    words_ = grown;
    used_ = 0;
  }
  auto block = is_large ? allocate(words) : block_;
  word* const start = block.get() + (is_large ? 0 : std::exchange(used_, used_ + words));
  auto* const made = new (start) packed_output::layout{fields};  // NOLINT(cppcoreguidelines-owning-memory)
  text = reinterpret_cast<char*>(made + 1);
  return packed_output{std::shared_ptr<const packed_output::layout>{std::move(block), made}};
}

}  // namespace troupe::core

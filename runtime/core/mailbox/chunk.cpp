#include "core/mailbox/chunk.hpp"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <utility>

namespace troupe {
namespace {

using core::lane_hash;
using core::take_field;

constexpr std::uint64_t lane_of_null_keys = 0;

std::uint64_t lane_of(const detail::record_data& data, const route_options& route) {
  if (route.lane_key) {
    try {
      return lane_hash(route.lane_key(record{data}));
    } catch (...) {
      return lane_of_null_keys;
    }
  }
  if (route.ordering == ordering::none) return static_cast<std::uint64_t>(data.offset);
  return route.ordering == ordering::key && data.has_key ? lane_hash(data.key()) : lane_of_null_keys;
}

}  // namespace

std::vector<header> record::headers() const { return core::unpack_headers(data_->headers()); }

std::optional<std::string_view> record::header(std::string_view name) const {
  core::nullable_bytes last;
  for (std::string_view rest = data_->headers(); !rest.empty();) {
    const bool wanted = take_field(rest) == name;
    const core::nullable_bytes value = take_field(rest);
    if (wanted) last = value;
  }
  return last;
}

namespace core {

// Commits name parked lanes by this, so it must never change. A collision only makes two keys wait for each other.
std::uint64_t lane_hash(std::string_view key) { return XXH3_64bits(key.data(), key.size()) >> 16U; }

std::uint32_t size_of_headers_before(const record_data& record, std::string_view name) {
  std::uint32_t before_last = record.headers_size;
  for (std::string_view rest = record.headers(); !rest.empty(); take_field(rest)) {
    const auto before = static_cast<std::uint32_t>(record.headers_size - rest.size());
    if (take_field(rest) == name) before_last = before;
  }
  return before_last;
}

void chunk_builder::expect(std::size_t bytes, bool are_all) {
  next_size_ = are_all || bytes >= full_size ? bytes : std::clamp(next_size_, bytes, full_size + bytes);
}

void chunk_builder::add(std::int64_t offset, std::int64_t timestamp_ms, detail::timestamp_type stamped_by,
                        nullable_bytes key, nullable_bytes value) {
  if (records_.empty()) bytes_.reserve(next_size_ + next_size_ / 16);
  records_.push_back({.source = nullptr,
                      .bytes = nullptr,
                      .offset = offset,
                      .timestamp_ms = timestamp_ms,
                      .lane = 0,
                      .key_size = static_cast<std::uint32_t>(key ? key->size() : 0),
                      .value_size = static_cast<std::uint32_t>(value ? value->size() : 0),
                      .headers_size = 0,
                      .stamped_by = stamped_by,
                      .has_key = key.has_value(),
                      .has_value = value.has_value()});
  if (key) bytes_.append(*key);
  if (value) bytes_.append(*value);
}

void chunk_builder::add_header(std::string_view name, nullable_bytes value) {
  const std::size_t before = bytes_.size();
  append_field(bytes_, name);
  append_field(bytes_, value);
  records_.back().headers_size += static_cast<std::uint32_t>(bytes_.size() - before);
}

void chunk_builder::add_copy(const record_data& record) {
  records_.push_back(record);
  bytes_.append(record.bytes, record.size());
}

// A backlog's chunks are alike in size, so the buffer mostly fits and needs no second copy. The budget would not count
// the spare room of one that does not.
std::string chunk_builder::take_bytes() {
  next_size_ = bytes_.size();
  const std::size_t spare = bytes_.capacity() - next_size_;
  if (spare <= next_size_ / 8) return std::exchange(bytes_, {});
  std::string taken = bytes_;
  bytes_.clear();
  if (spare > next_size_ / 4) bytes_.shrink_to_fit();
  return taken;
}

std::shared_ptr<const chunk> chunk_builder::finish(std::shared_ptr<const topic_partition> source,
                                                   const route_options* route) {
  auto built = std::make_shared<chunk>(chunk{std::move(source), records_, take_bytes(), {}});
  records_.clear();

  const char* next = built->bytes.data();
  for (record_data& each : built->records) {
    each.source = built->source.get();
    each.bytes = next;
    next += each.size();
    if (route != nullptr) each.lane = lane_of(each, *route);
    built->cost += cost_of(each);
  }
  return built;
}

}  // namespace core
}  // namespace troupe

#include "core/formats/stored_formats.hpp"

#include <fmt/core.h>

#include <concepts>
#include <stdexcept>

#include "core/formats/java_numbers.hpp"

namespace troupe::core {
namespace {

constexpr std::string_view outbox_format = "troupe-outbox/1\n";
constexpr std::string_view store_format = "troupe-state/2\n";
constexpr std::string_view store_format_1 = "troupe-state/1\n";
constexpr std::string_view progress_format = "troupe-progress/1\n";
constexpr std::string_view changelog_format = "troupe-changelog/1\n";
constexpr char key_version = '1';

// A number is big-endian. Bytes follow their 32-bit size, and a list its 32-bit count. -1 stands for nothing.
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

class unpacker {
 public:
  unpacker(std::string_view bytes, std::string_view format) : rest_{bytes}, name_{format.substr(0, format.size() - 1)} {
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

}  // namespace

std::string pack(const coordinates& origin, const std::vector<output>& outputs) {
  packer out{outbox_format};
  out.text(origin.source.topic);
  out.small(origin.source.partition);
  out.small(static_cast<std::int32_t>(origin.topic_id));
  out.number(origin.offset);
  out.count(outputs.size());
  for (const output& each : outputs) out.record(each);
  return std::move(out).finish();
}

outbox unpack_outbox(std::string_view bytes) {
  unpacker in{bytes, outbox_format};
  outbox found{{{in.text(), in.small()}, in.id(), in.number()}, {}};
  in.list([&] { found.outputs.push_back(in.record()); });
  in.finish();
  return found;
}

std::string pack(const store_checkpoint& checkpoint) {
  packer out{store_format};
  const log_id log = checkpoint.state.log.value_or(log_id{});
  out.small(static_cast<std::int32_t>(log.cluster));
  out.small(static_cast<std::int32_t>(log.topic));
  out.small(checkpoint.state.leader_epoch.value_or(-1));
  out.small(static_cast<std::int32_t>(checkpoint.state.state_id.value_or(0)));
  out.number(checkpoint.state.next);
  out.count(checkpoint.state.finished.size());
  for (const auto [begin, end] : checkpoint.state.finished) {
    out.number(begin);
    out.number(end);
  }
  out.count(checkpoint.unsent.size());
  for (const auto& [kind, record] : checkpoint.unsent) {
    out.small(static_cast<std::int32_t>(kind));
    out.record(record);
  }
  return std::move(out).finish();
}

store_checkpoint unpack_store_checkpoint(std::string_view bytes) {
  const bool is_version_1 = bytes.starts_with(store_format_1);
  unpacker in{bytes, is_version_1 ? store_format_1 : store_format};
  store_checkpoint found;
  if (const log_id log{in.id(), in.id()}; log != log_id{}) found.state.log = log;
  if (!is_version_1) {
    if (const std::int32_t epoch = in.small(); epoch >= 0) found.state.leader_epoch = epoch;
    if (const std::uint32_t id = in.id(); id != 0) found.state.state_id = id;
  }
  std::int64_t end = found.state.next = in.number();
  in.require(end >= 0);
  in.list([&] {
    const offset_range range{in.number(), in.number()};
    in.require(end < range.begin && range.begin < range.end);
    end = found.state.finished.emplace_back(range).end;
  });
  in.list([&] {
    const std::uint32_t kind = in.id();
    in.require(kind <= static_cast<std::uint32_t>(output_kind::retry_copy));
    found.unsent.emplace_back(static_cast<output_kind>(kind), in.record());
  });
  in.finish();
  return found;
}

std::string pack(const changelog_checkpoint& checkpoint) {
  packer out{changelog_format};
  out.small(static_cast<std::int32_t>(checkpoint.topic_id));
  out.number(checkpoint.next);
  out.number(checkpoint.written.time_since_epoch().count());
  return std::move(out).finish();
}

changelog_checkpoint unpack_changelog_checkpoint(std::string_view bytes) {
  unpacker in{bytes, changelog_format};
  const changelog_checkpoint found{in.id(), in.number(), timestamp{std::chrono::milliseconds{in.number()}}};
  in.finish();
  return found;
}

// As commit metadata, whose size is bounded: it goes into the changelog with every step.
std::string pack(const progress& state) {
  packer out{progress_format};
  out.number(state.next);
  out.text(to_metadata({.next = state.next, .finished = state.finished, .log = state.log}));
  return std::move(out).finish();
}

progress unpack_progress(std::string_view bytes) {
  unpacker in{bytes, progress_format};
  const std::int64_t next = in.number();
  in.require(next >= 0);
  parsed_progress found = from_metadata(next, in.text());
  in.require(found.problem.empty());
  in.finish();
  return std::move(found.state);
}

std::string progress_key(std::optional<int> tier) { return tier ? fmt::format("0progress/{}", *tier) : "0progress"; }

std::string state_prefix(std::optional<std::string_view> lane) {
  packer out{{&key_version, 1}};
  out.text(lane);
  return std::move(out).finish();
}

}  // namespace troupe::core

#include "core/formats/stored_formats.hpp"

#include <fmt/core.h>

#include <array>

#include "core/formats/packer.hpp"

namespace troupe::core {
namespace {

constexpr std::string_view outbox_format = "troupe-outbox/1\n";
// A checkpoint is of version 3 only while it has parked lanes, so that an earlier Troupe can take over otherwise.
constexpr std::array<std::string_view, 3> store_formats{"troupe-state/1\n", "troupe-state/2\n", "troupe-state/3\n"};
constexpr std::string_view progress_format = "troupe-progress/1\n";
constexpr std::string_view changelog_format = "troupe-changelog/1\n";
constexpr char key_version = '1';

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
  packer out{store_formats[checkpoint.state.parked ? 2 : 1]};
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
  if (checkpoint.state.parked)
    out.text(to_metadata({.next = checkpoint.state.next, .parked = checkpoint.state.parked}));
  return std::move(out).finish();
}

store_checkpoint unpack_store_checkpoint(std::string_view bytes) {
  const bool is_version_1 = bytes.starts_with(store_formats[0]);
  const bool has_parked_lanes = bytes.starts_with(store_formats[2]);
  unpacker in{bytes, store_formats[is_version_1 ? 0 : has_parked_lanes ? 2 : 1]};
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
  if (has_parked_lanes) {
    found.state.parked = from_metadata(found.state.next, in.text()).state.parked;
    in.require(found.state.parked && found.state.finished.empty());
  }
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
  out.text(to_metadata({.next = state.next, .finished = state.finished, .log = state.log, .parked = state.parked}));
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

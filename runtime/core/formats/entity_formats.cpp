#include "core/formats/entity_formats.hpp"

#include "core/formats/packer.hpp"

namespace troupe::core {
namespace {

constexpr std::string_view entity_format = "troupe-entity/1\n";
constexpr std::string_view census_format = "troupe-census/1\n";

void write_timer(packer& out, const timer_id& timer) {
  out.number(timer.time.time_since_epoch().count());
  out.number(timer.generation);
  out.text(timer.name);
}

timer_id read_timer(unpacker& in) {
  return {timestamp{std::chrono::milliseconds{in.number()}}, in.number(), in.text()};
}

}  // namespace

std::string entity_key(std::string_view id) { return std::string{"4"}.append(id); }

std::string expiry_key(std::string_view key) { return std::string{"3"}.append(key); }

std::string census_key(std::optional<int> tier) { return tier ? fmt::format("0census/{}", *tier) : "0census"; }

std::string index_key(const index_entry& entry) {
  packer out{index_begin};
  write_timer(out, entry.timer);
  out.text(entry.owner);
  return std::move(out).finish();
}

index_entry unpack_index_key(std::string_view key) {
  unpacker in{key, index_begin, "a timer"};
  index_entry found{read_timer(in), in.text()};
  in.finish();
  return found;
}

timestamp time_in(std::string_view index_key) {
  const std::string_view bytes = index_key.substr(index_begin.size(), sizeof(std::int64_t));
  return timestamp{std::chrono::milliseconds{read_number(bytes).value_or(0)}};
}

std::string pack(const entity_row& row) {
  packer out{entity_format};
  out.text(row.state);
  out.count(row.timers.size());
  for (const stored_timer& each : row.timers) {
    write_timer(out, each.id);
    out.text(each.message_name);
    out.text(each.message);
  }
  return std::move(out).finish();
}

entity_row unpack_entity(std::string_view bytes) {
  unpacker in{bytes, entity_format};
  entity_row found{in.nullable()};
  in.list([&] { found.timers.push_back({read_timer(in), in.text(), in.text()}); });
  in.finish();
  return found;
}

std::string pack(const census& counts) {
  packer out{census_format};
  out.number(counts.entities);
  out.number(counts.timers);
  return std::move(out).finish();
}

census unpack_census(std::string_view bytes) {
  unpacker in{bytes, census_format};
  const census found{in.number(), in.number()};
  in.finish();
  return found;
}

}  // namespace troupe::core

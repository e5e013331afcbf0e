#include "kafka/client/property_check.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <new>
#include <stdexcept>

#include "kafka/client/handles.hpp"

namespace troupe::kafka {
namespace {

/// librdkafka tells a property's scope and type only in the Markdown table that it prints.
std::string printed_table() {
  char* data = nullptr;
  std::size_t size = 0;
  owned<std::FILE, std::fclose> stream{open_memstream(&data, &size)};
  if (!stream) throw std::bad_alloc{};
  rd_kafka_conf_properties_show(stream.get());
  stream.reset();  // Closing it sets `data` and `size`.
  const owned<char, std::free> text{data};
  return {text.get(), size};
}

property_scope scope_in(const std::string& cell) {
  if (cell == "C") return property_scope::consumer;
  return cell == "P" ? property_scope::producer : property_scope::both;
}

property_type type_in(const std::string& row) {
  if (row.ends_with("integer*")) return property_type::integer;
  if (row.ends_with("float*")) return property_type::real;
  if (row.ends_with("boolean*")) return property_type::boolean;
  if (row.ends_with("enum value*") || row.ends_with("CSV flags*")) return property_type::choice;
  return property_type::text;
}

std::string alias_in(const std::string& row) {
  const std::vector<std::string> around = absl::StrSplit(row, "Alias for `");
  return around.size() > 1 ? around[1].substr(0, around[1].find('`')) : "";
}

std::map<std::string, property_info, std::less<>> read_table() {
  std::map<std::string, property_info, std::less<>> table;
  const std::vector<std::string> rows = absl::StrSplit(printed_table(), '\n');
  for (const auto& row : rows) {
    std::vector<std::string> cells = absl::StrSplit(row, '|');
    if (cells.size() < 4 || !absl::StrContains(row, "*Type: ")) continue;
    for (auto& cell : cells) absl::StripAsciiWhitespace(&cell);
    // A few names come twice; the global property is first, and is the one that gets set.
    table.try_emplace(cells[0], property_info{scope_in(cells[1]), type_in(row), cells[2], cells[3], alias_in(row)});
  }
  return table;
}

/// Collects a client's warnings, from any of its threads.
struct warning_log {
  std::mutex mutex;
  std::vector<std::string> lines;

  static void add(const rd_kafka_t* client, int /*level*/, const char* facility, const char* text) {
    if (std::string_view{facility} != "CONFWARN" || absl::StrContains(text, "bootstrap.servers")) return;
    auto& log = *static_cast<warning_log*>(rd_kafka_opaque(client));
    const std::scoped_lock lock{log.mutex};
    log.lines.emplace_back(text);
  }
};

}  // namespace

const std::map<std::string, property_info, std::less<>>& documented_properties() {
  static const auto table = read_table();
  return table;
}

const property_info* find_property(std::string_view name) {
  const auto& table = documented_properties();
  if (const auto found = table.find(name); found != table.end()) return &found->second;
  if (name.find('\0') != std::string_view::npos) return nullptr;

  static const property_info undocumented;
  const conf_ptr conf{rd_kafka_conf_new()};
  std::array<char, 512> error{};
  const auto result = rd_kafka_conf_set(conf.get(), std::string{name}.c_str(), "0", error.data(), error.size());
  return result == RD_KAFKA_CONF_OK ? &undocumented : nullptr;
}

std::optional<std::string> refusal_of(const std::string& name, const std::string& value) {
  const conf_ptr conf{rd_kafka_conf_new()};
  std::array<char, 512> error{};
  const auto result = rd_kafka_conf_set(conf.get(), name.c_str(), value.c_str(), error.data(), error.size());
  if (result == RD_KAFKA_CONF_OK) return std::nullopt;
  return std::string{absl::StripAsciiWhitespace(error.data())};
}

trial try_client(property_scope client, properties settings) {
  settings.erase("bootstrap.servers");
  settings.erase("metadata.broker.list");
  warning_log log;
  try {
    auto conf = make_conf(settings);
    rd_kafka_conf_set_opaque(conf.get(), &log);
    rd_kafka_conf_set_log_cb(conf.get(), warning_log::add);
    make_client(client == property_scope::consumer ? RD_KAFKA_CONSUMER : RD_KAFKA_PRODUCER, std::move(conf));
  } catch (const std::runtime_error& error) {
    return {error.what(), std::move(log.lines)};
  }
  return {std::nullopt, std::move(log.lines)};
}

}  // namespace troupe::kafka

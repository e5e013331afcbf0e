#include "core/attempt/identity.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>

#include <array>
#include <span>
#include <stdexcept>

#include "core/actor/actor.hpp"
#include "core/formats/java_numbers.hpp"

namespace troupe::core {
namespace {

constexpr const char* topic_id_header = "troupe_original-topic-id";
constexpr const char* state_id_header = "troupe_original-state-id";
constexpr const char* stamp_header = "message-id";
constexpr std::size_t stamp_bytes = 16;

void insert_id(output& copy, std::size_t own_headers, const char* name, std::uint32_t id) {
  copy.headers.insert(copy.headers.begin() + static_cast<std::ptrdiff_t>(own_headers),
                      {name, big_endian(static_cast<std::int32_t>(id))});
}

}  // namespace

coordinates coordinates_of(const record& given, std::optional<std::uint32_t> topic_id) {
  return {{std::string{given.topic()}, given.partition()},
          topic_id ? *topic_id : static_cast<std::uint32_t>(read_number(given.header(topic_id_header)).value_or(0)),
          given.offset()};
}

void note_topic_id(output& copy, std::size_t own_headers, std::uint32_t topic_id) {
  insert_id(copy, own_headers, topic_id_header, topic_id);
}

void note_state_id(output& copy, std::size_t own_headers, std::uint32_t state_id) {
  insert_id(copy, own_headers, state_id_header, state_id);
}

std::optional<std::uint32_t> state_id_of(const record& copy) {
  const std::optional<std::int64_t> id = read_number(copy.header(state_id_header));
  return id ? std::optional{static_cast<std::uint32_t>(*id)} : std::nullopt;
}

std::string to_id(const coordinates& place) {
  return fmt::format("{}/{:08x}/{}/{}", place.source.topic, place.topic_id, place.source.partition, place.offset);
}

std::string id_of(const record& given, std::optional<std::uint32_t> topic_id, const inbox_options& options) {
  const auto usable = [](std::optional<std::string> id, const std::string& source) {
    if (!id || id->empty()) {
      throw std::invalid_argument{
          fmt::format("the inbox needs an id, and {} gives none; let the producer send one, "
                      "or choose another inbox_options::id",
                      source)};
    }
    if (id->size() > longest_id) {
      throw std::invalid_argument{
          fmt::format("{} gives an id of {} bytes; keep it within {}", source, id->size(), longest_id)};
    }
    return std::move(*id);
  };
  return std::visit(overloaded{[&](const id_header& from) {
                                 return usable(std::optional<std::string>{given.header(from.name)},
                                               "the header " + from.name);
                               },
                               [&](const id_function& find) { return usable(find(given), "the id function"); },
                               [&](id_coordinates) { return to_id(coordinates_of(given, topic_id)); }},
                    options.id);
}

void stamp(output& made, const inbox_scope& scope, std::string_view record_id, std::size_t index) {
  const std::string text = fmt::format("{}:{}{}:{}{}:{}{}", scope.group.size(), scope.group, scope.route.size(),
                                       scope.route, record_id.size(), record_id, index);
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(text.data()), text.size(), digest.data());
  std::erase_if(made.headers, [](const header& each) { return each.name == stamp_header; });
  made.headers.push_back({stamp_header, fmt::format("{:02x}", fmt::join(std::span{digest}.first(stamp_bytes), ""))});
}

}  // namespace troupe::core

// A record's id, which stays the same through redelivery, retry topics and replay.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/inbox.hpp>

#include "core/formats/stored_formats.hpp"

namespace troupe::core {

/// For a record as a handler sees it. `topic_id` is nothing for a copy, which has its original's in a header.
coordinates coordinates_of(const record& given, std::optional<std::uint32_t> topic_id);

/// Gives a copy that header, after the first `own_headers`.
void note_topic_id(output& copy, std::size_t own_headers, std::uint32_t topic_id);

/// Likewise for the id of the state that lacks the record.
void note_state_id(output& copy, std::size_t own_headers, std::uint32_t state_id);
/// Nothing unless the copy has been given one.
std::optional<std::uint32_t> state_id_of(const record& copy);

/// Such as `orders/0badcafe/3/17`.
std::string to_id(const coordinates& place);

/// Throws `std::invalid_argument` if the record has no usable id, and whatever an `id_function` throws.
std::string id_of(const record& given, std::optional<std::uint32_t> topic_id, const inbox_options& options);

/// Makes `message-id` a digest of the scope, the record's id and the output's place among that record's.
void stamp(output& made, const inbox_scope& scope, std::string_view record_id, std::size_t index);

}  // namespace troupe::core

// What must hold for any bytes that an inbox, a state store or a mailbox gives back.
#pragma once

#include <stdexcept>
#include <string>
#include <troupe/detail/entity_spec.hpp>

#include "core/formats/entity_formats.hpp"
#include "core/formats/envelope.hpp"
#include "core/formats/stored_formats.hpp"
#include "fuzz/require.hpp"

namespace troupe::fuzz {

/// They are refused, or give a message that ends where they do.
inline void check_envelope(std::string_view bytes) {
  try {
    const auto content = core::open_envelope(bytes);
    if (const auto* letter = std::get_if<core::envelope>(&content)) {
      require(bytes.ends_with(letter->message), "a message is the rest of its record");
    }
  } catch (const std::invalid_argument&) {
    return;
  } catch (const detail::unreadable&) {
    return;
  }
}

/// They are refused, or what they mean survives being stored again.
inline void check_stored(std::string_view bytes) {
  const auto check = [&](auto repack) {
    std::string again;
    try {
      again = repack(bytes);
    } catch (const std::runtime_error&) {
      return;
    }
    const bool may_resize = bytes.starts_with("troupe-state/1") || bytes.starts_with("troupe-state/3") ||
                            bytes.starts_with("troupe-progress/");
    require((may_resize || again.size() == bytes.size()) && repack(again) == again,
            "what is read can be written and read again");
  };
  check([](std::string_view given) { return core::pack(core::unpack_store_checkpoint(given)); });
  check([](std::string_view given) { return core::pack(core::unpack_changelog_checkpoint(given)); });
  check([](std::string_view given) { return core::pack(core::unpack_progress(given)); });
  check([](std::string_view given) { return core::pack(core::unpack_entity(given)); });
  check([](std::string_view given) { return core::pack(core::unpack_census(given)); });
  check([](std::string_view given) { return core::index_key(core::unpack_index_key(given)); });
  check([](std::string_view given) {
    const core::outbox found = core::unpack_outbox(given);
    return core::pack(found.origin, found.outputs);
  });
  check_envelope(bytes);
}

}  // namespace troupe::fuzz

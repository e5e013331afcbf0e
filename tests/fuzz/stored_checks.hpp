// What must hold for any bytes that an inbox or a state store gives back.
#pragma once

#include <stdexcept>
#include <string>

#include "core/formats/entity_formats.hpp"
#include "core/formats/stored_formats.hpp"
#include "fuzz/require.hpp"

namespace troupe::fuzz {

/// They are refused, or what they mean survives being stored again.
inline void check_stored(std::string_view bytes) {
  const auto check = [&](auto repack) {
    std::string again;
    try {
      again = repack(bytes);
    } catch (const std::runtime_error&) {
      return;
    }
    const bool may_resize = bytes.starts_with("troupe-state/1") || bytes.starts_with("troupe-progress/");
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
}

}  // namespace troupe::fuzz

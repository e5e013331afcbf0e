// What must hold for any record of a control topic.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

#include "core/steering/control_records.hpp"
#include "fuzz/require.hpp"

namespace troupe::fuzz {

/// `bytes` are a key, a line break and a value. They are refused, or what they mean survives being written again.
inline void check_control(std::string_view bytes) {
  const std::size_t cut = std::min(bytes.find('\n'), bytes.size());
  const core::control_record record{0, std::string{bytes.substr(0, cut)}, std::string{bytes.substr(cut)}};
  const auto check = [&](auto read) {
    std::optional<decltype(read(record))> meaning;
    try {
      meaning = read(record);
    } catch (const std::runtime_error&) {
      return;
    }
    require(read(core::to_record(*meaning)) == *meaning, "what is read can be written and read again");
  };
  check(core::read_order);
  check(core::read_summary);
}

}  // namespace troupe::fuzz

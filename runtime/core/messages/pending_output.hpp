// An output on its way from its record to a broker.
#pragma once

#include <cstdint>

#include "core/attempt/packed_output.hpp"
#include "core/formats/stored_formats.hpp"
#include "core/mailbox/slot.hpp"

namespace troupe::core {

/// Ties an output or an item to its record.
struct receipt {
  slot record = slot::none;  ///< None for an output that has been through pending effects.
  std::int64_t offset = 0;
  std::uint64_t lane = 0;
  std::int64_t cost = 0;
  std::uint32_t item_round = 0;  ///< 0 for an output.
};
/// A record to produce.
struct pending_output {
  receipt origin;
  packed_output record;
  output_kind kind;
};
/// How a record travels to its broker.
enum class packing : std::uint8_t {
  batched,
  doubtful,    ///< Alone, unless the producer finds that its topic takes it.
  alone,       ///< In a batch of its own, so that a refusal is about nothing else.
  compressed,  ///< Alone, and as small as it can be made.
};

}  // namespace troupe::core

// What all the parts of a partition actor work on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "actors/partition/messages.hpp"
#include "core/attempt/call_environment.hpp"
#include "core/mailbox/mailbox.hpp"

namespace troupe::core {

/// One assignment of one partition, and its records.
struct partition_context {
  partition_context(const plan_ptr& whole, const topic_partition& name, const partition_start& given);

  /// Where a record is, such as `orders[3]@17`.
  [[nodiscard]] std::string name_of(slot which) const { return to_string(*source, offset_of(which)); }
  [[nodiscard]] std::int64_t offset_of(slot which) const { return records.records()[which].offset; }

  const consumer_plan& plan;
  const route_plan& route;
  const std::shared_ptr<const topic_partition> source;
  const std::optional<retry_tier> tier;  ///< If it belongs to a retry topic.
  const std::uint32_t state_id;
  const environment_ptr environment;  ///< Keeps `plan` alive.
  mailbox records;
  std::size_t running = 0;  ///< Records that handlers hold, or that wait for the dispatcher's answer.
};

}  // namespace troupe::core

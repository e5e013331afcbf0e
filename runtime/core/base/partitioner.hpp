// Where a key belongs.
#pragma once

#include <cstdint>
#include <string_view>

namespace troupe::core {

/// Where Java's producer would put a record with this key.
std::int32_t partition_of(std::string_view key, std::int32_t partitions);

}  // namespace troupe::core

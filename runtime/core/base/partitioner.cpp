#include "core/base/partitioner.hpp"

namespace troupe::core {
namespace {

// MurmurHash2 with Kafka's seed. librdkafka has it, but the simulation is linked without that.
std::uint32_t murmur2(std::string_view key) {
  constexpr std::uint32_t factor = 0x5bd1e995;
  const auto little_endian = [](std::string_view bytes) {
    std::uint32_t word = 0;
    for (auto each = bytes.rbegin(); each != bytes.rend(); ++each) word = word << 8U | static_cast<std::uint8_t>(*each);
    return word;
  };
  std::uint32_t hash = 0x9747b28c ^ static_cast<std::uint32_t>(key.size());
  for (; key.size() >= 4; key.remove_prefix(4)) {
    const std::uint32_t word = little_endian(key.substr(0, 4)) * factor;
    hash = (hash * factor) ^ ((word ^ (word >> 24U)) * factor);
  }
  if (!key.empty()) hash = (hash ^ little_endian(key)) * factor;
  hash = (hash ^ (hash >> 13U)) * factor;
  return hash ^ (hash >> 15U);
}

}  // namespace

std::int32_t partition_of(std::string_view key, std::int32_t partitions) {
  return static_cast<std::int32_t>(murmur2(key) & 0x7fffffffU) % partitions;
}

}  // namespace troupe::core

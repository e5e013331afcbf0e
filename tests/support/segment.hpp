// A log's file on the broker's disk.
#pragma once

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>

#include "support/catch.hpp"
#include "support/kafka_address.hpp"

namespace troupe::test {

/// Of the topic's first partition, on the first node of the cluster in `cluster`.
inline std::filesystem::path first_segment(const std::string& topic,
                                           const std::filesystem::path& cluster = kafka_directory()) {
  return cluster / "node-1/data" / (topic + "-0/00000000000000000000.log");
}

/// Doing it again undoes it.
inline void flip_a_bit(const std::filesystem::path& file, std::uintmax_t position) {
  std::fstream bytes{file, std::ios::in | std::ios::out | std::ios::binary};
  const int old = bytes.seekg(static_cast<std::streamoff>(position)).get();
  REQUIRE(bytes.seekp(static_cast<std::streamoff>(position)).put(static_cast<char>(old ^ 0x40)).flush().good());
}

}  // namespace troupe::test

// Gives freed memory back to the system.
#pragma once

#include <cstddef>
#include <stop_token>
#include <thread>

namespace troupe::workers {

/// glibc keeps what is freed in an arena for that arena's threads. Work that moves between threads then has its peak
/// in every arena, and RSS grows to several times what is in use. This has a thread that trims the heap meanwhile.
class heap_trimmer {
 public:
  /// It leaves a process alone whose RSS is below `threshold` bytes.
  explicit heap_trimmer(std::size_t threshold);

 private:
  std::jthread thread_;
};

/// The process's RSS, or 0 without /proc.
std::size_t resident_bytes();

}  // namespace troupe::workers

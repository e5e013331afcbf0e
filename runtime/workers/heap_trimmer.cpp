#include "workers/heap_trimmer.hpp"

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <fstream>
#include <mutex>

#include "workers/thread_name.hpp"

namespace troupe::workers {
namespace {

constexpr std::chrono::milliseconds between_heap_checks{250};
constexpr std::size_t growth_worth_a_trim = std::size_t{16} << 20U;
// A trim locks each arena in turn, so a large heap gets fewer.
constexpr int pause_over_trim_time = 10;

void keep_trimming(const std::stop_token& stop, std::size_t threshold) {
  using clock = std::chrono::steady_clock;
  name_this_thread("troupe-trimmer");
  std::mutex unshared;
  std::unique_lock lock{unshared};
  std::condition_variable_any stopped;
  std::size_t lowest = 0;  // Since the last trim.
  clock::duration pause = between_heap_checks;
  while (!stopped.wait_for(lock, stop, pause, [&] { return stop.stop_requested(); })) {
    const clock::time_point began = clock::now();
    const std::size_t resident = resident_bytes();
    lowest = std::min(lowest, resident);
    if (resident > std::max(threshold, lowest + growth_worth_a_trim)) {
      malloc_trim(0);
      lowest = resident_bytes();
    }
    pause = std::max<clock::duration>(between_heap_checks, (clock::now() - began) * pause_over_trim_time);
  }
}

}  // namespace

heap_trimmer::heap_trimmer(std::size_t threshold) : thread_{keep_trimming, threshold} {}

std::size_t resident_bytes() {
  std::size_t mapped = 0;
  std::size_t resident = 0;
  std::ifstream{"/proc/self/statm"} >> mapped >> resident;
  return resident * static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

}  // namespace troupe::workers

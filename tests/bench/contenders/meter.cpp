#include "meter.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <thread>
#include <utility>

namespace race {

using namespace std::chrono_literals;

namespace {

// The CPU time of Troupe's scheduler so far, if this process has one.
std::chrono::nanoseconds time_of_actors() {
  std::chrono::nanoseconds total{};
  for (const auto& thread : std::filesystem::directory_iterator{"/proc/self/task"}) {
    std::string name;
    std::int64_t used = 0;
    std::ifstream{thread.path() / "comm"} >> name;
    if (name == "troupe-actors") std::ifstream{thread.path() / "schedstat"} >> used;
    total += std::chrono::nanoseconds{used};
  }
  return total;
}

}  // namespace

void meter::restart() {
  actors_began_ = time_of_actors();
  began_ = clock::now();
  cpu_began_ = std::clock();
}

void meter::restart_unless_begun() {
  std::call_once(once_, [this] {
    restart();
    begun_.store(true, std::memory_order_release);
  });
}

std::int64_t meter::records() const {
  std::int64_t sum = 0;
  for (const slot& each : slots_) sum += each.records.load(std::memory_order_acquire);
  return sum;
}

// It looks again after a quarter of the time that seems to be left, so it wakes seldom and still sees the end at once.
void meter::await(std::int64_t wanted) const {
  std::int64_t last = 0;
  auto last_moved = clock::now();
  for (std::int64_t seen = records(); seen < wanted; seen = records()) {
    const auto now = clock::now();
    if (std::exchange(last, seen) != seen) last_moved = now;
    if (now - last_moved > 1min)
      throw std::runtime_error{
          fmt::format("handled only {} of {} records; check --records, and that --group is new", seen, wanted)};
    const clock::duration left = seen == 0 ? 8ms : (now - began_) / seen * (wanted - seen);
    std::this_thread::sleep_for(std::clamp<clock::duration>(left / 4, 200us, 20ms));
  }
}

void meter::end() {
  timed_.elapsed = clock::now() - began_;
  timed_.cpu = std::chrono::duration<double>{static_cast<double>(std::clock() - cpu_began_) / CLOCKS_PER_SEC};
  const std::chrono::duration<double, std::micro> actors = time_of_actors() - actors_began_;
  if (actors.count() > 0) timed_.figures["scheduler_us"] = actors.count() / static_cast<double>(records());
}

result meter::total() const {
  result all = timed_;
  all.records = records();
  for (const slot& each : slots_) all.offset_sum += each.offset_sum;
  return all;
}

}  // namespace race

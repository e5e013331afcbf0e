#include "scenes.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <future>
#include <limits>
#include <mutex>
#include <thread>
#include <vector>

#include "clients.hpp"
#include "meter.hpp"
#include "work.hpp"

namespace race {
namespace {

using namespace std::chrono_literals;
using milliseconds = std::chrono::duration<double, std::milli>;

constexpr auto stall_length = 1500ms;
constexpr auto idle_length = 2s;  // A whole number of commit intervals.

handler working(const job& asked, meter& counted) {
  return [&](const arrival& record) {
    counted.begin();
    work_on(asked, record.offset);
    counted.count(record.offset);
  };
}

result backlog(const job& asked, const joiner& join) {
  meter counted;
  member consumer = join(asked, working(asked, counted));
  counted.await(asked.records);
  counted.end();
  consumer.reset();
  return counted.total();
}

result stall(const job& asked, const joiner& join) {
  std::once_flag stalled;
  return backlog(asked, [&](const job& same, handler handle) {
    return join(same, [&stalled, handle = std::move(handle)](const arrival& record) {
      std::call_once(stalled, [] { std::this_thread::sleep_for(stall_length); });
      handle(record);
    });
  });
}

result idle(const job& asked, const joiner& join) {
  meter counted;
  member consumer = join(asked, working(asked, counted));
  counted.await(asked.records);
  counted.restart();
  std::this_thread::sleep_for(idle_length);
  counted.end();
  consumer.reset();
  return counted.total();
}

// Writes records of 100 bytes at the job's rate, to each partition in turn. A value starts with the time of writing.
class traffic {
 public:
  // The rest follow once the first is handled, so that none waits for the group to form.
  traffic(const job& asked, const meter& counted, std::int64_t most)
      : written_{std::async(std::launch::async, [&, most] { return write(asked, counted, most); })} {}
  traffic(const traffic&) = delete;
  traffic& operator=(const traffic&) = delete;
  traffic(traffic&&) = delete;
  traffic& operator=(traffic&&) = delete;
  ~traffic() { stopping_ = true; }

  // These return how many were written.
  std::int64_t await() { return written_.get(); }
  std::int64_t stop() {
    stopping_ = true;
    return await();
  }

  static clock::duration age_of(const arrival& record) {
    clock::time_point written;
    if (record.value.size() < sizeof written) throw std::invalid_argument{"this scene needs an empty topic"};
    std::memcpy(&written, record.value.data(), sizeof written);
    return clock::now() - written;
  }

 private:
  [[nodiscard]] std::int64_t write(const job& asked, const meter& counted, std::int64_t most) const {
    writer topic{asked.brokers, asked.topic, {{"linger.ms", "0"}}};
    std::string value(100, 'v');
    const auto write_one = [&](std::int64_t number) {
      const auto now = clock::now();
      std::memcpy(value.data(), &now, sizeof now);
      topic.write(std::to_string(number), value, static_cast<std::int32_t>(number % asked.partitions));
    };
    write_one(0);
    counted.await(1);
    const auto began = clock::now();
    std::int64_t number = 1;
    for (; number < most && !stopping_; ++number) {
      std::this_thread::sleep_until(began + clock::duration{1s} * number / asked.rate);
      write_one(number);
    }
    topic.flush();
    return number;
  }

  std::atomic<bool> stopping_ = false;
  std::future<std::int64_t> written_;
};

result latency(const job& asked, const joiner& join) {
  meter counted;
  std::mutex mutex;
  std::vector<milliseconds> ages;
  ages.reserve(static_cast<std::size_t>(asked.records));
  member consumer = join(asked, [&, handle = working(asked, counted)](const arrival& record) {
    const auto age = traffic::age_of(record);
    handle(record);
    const std::lock_guard lock{mutex};
    ages.emplace_back(age);
  });
  counted.await(traffic{asked, counted, asked.records}.await());
  counted.end();
  consumer.reset();

  ages.erase(ages.begin(), ages.begin() + std::ssize(ages) / 10);  // Not every partition was being fetched at first.
  std::ranges::sort(ages);
  result all = counted.total();
  all.figures = {{"median_ms", ages[ages.size() / 2].count()}, {"p99_ms", ages[ages.size() * 99 / 100].count()}};
  return all;
}

// The longest wait between the first member's calls on each partition, and where each partition is now.
class gaps {
 public:
  explicit gaps(int partitions) : partitions_(static_cast<std::size_t>(partitions)) {}

  void called(std::int32_t number, bool first_member) {
    const std::lock_guard lock{mutex_};
    partition& each = partitions_.at(static_cast<std::size_t>(number));
    const auto now = clock::now();
    each.longest = std::max(each.longest, now - each.last_call);
    each.last_call = now;
    each.away = !first_member;
    each.moved = each.moved || each.away;
  }
  void restart() {
    const std::lock_guard lock{mutex_};
    std::ranges::fill(partitions_, partition{});
  }
  [[nodiscard]] bool any_away() {
    const std::lock_guard lock{mutex_};
    return std::ranges::any_of(partitions_, &partition::away);
  }
  // Call it while records still come: a partition that has been silent until now counts.
  [[nodiscard]] milliseconds longest_unmoved() {
    const std::lock_guard lock{mutex_};
    if (std::ranges::all_of(partitions_, &partition::moved)) throw std::runtime_error{"every partition moved"};
    clock::duration longest{};
    for (const partition& each : partitions_) {
      if (!each.moved) longest = std::max({longest, each.longest, clock::now() - each.last_call});
    }
    return longest;
  }

 private:
  struct partition {
    clock::time_point last_call = clock::now();
    clock::duration longest{};
    bool away = false;
    bool moved = false;
  };

  std::mutex mutex_;
  std::vector<partition> partitions_;
};

result handover(const job& asked, const joiner& join) {
  meter counted;
  gaps seen{asked.partitions};
  const auto join_as = [&](bool first) {
    return join(asked, [&, first, handle = working(asked, counted)](const arrival& record) {
      seen.called(record.partition, first);
      handle(record);
    });
  };
  const auto step = [&] { counted.await(counted.records() + asked.records); };
  const auto step_until_away = [&](bool away) {
    const auto deadline = clock::now() + 1min;
    for (; seen.any_away() != away; std::this_thread::sleep_for(20ms)) {
      if (clock::now() > deadline) throw std::runtime_error{"the partitions did not move within a minute"};
    }
    step();
  };

  member first = join_as(true);
  traffic load{asked, counted, std::numeric_limits<std::int64_t>::max()};
  step();
  seen.restart();
  member second = join_as(false);
  step_until_away(true);
  second.reset();
  step_until_away(false);
  const milliseconds gap = seen.longest_unmoved();
  counted.await(load.stop());
  counted.end();
  first.reset();

  result all = counted.total();
  all.figures = {{"gap_ms", gap.count()}};
  return all;
}

}  // namespace

result play(const job& asked, const joiner& join) {
  switch (asked.scene) {
    case scene::stall:
      return stall(asked, join);
    case scene::idle:
      return idle(asked, join);
    case scene::latency:
      return latency(asked, join);
    case scene::handover:
      return handover(asked, join);
    case scene::backlog:
      break;
  }
  return backlog(asked, join);
}

}  // namespace race

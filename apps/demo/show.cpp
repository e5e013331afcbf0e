#include "demo/show.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <fstream>
#include <functional>
#include <future>
#include <map>
#include <stdexcept>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "demo/display.hpp"
#include "demo/feeder.hpp"
#include "demo/member.hpp"

namespace demo {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;
using troupe::kafka::stored_record;

constexpr auto tick = 100ms;
/// The input is spread over at least this many ticks, so that each handover happens under load.
constexpr std::size_t feeding_ticks = 80;
/// Longer than a member's shutdown timeout.
constexpr auto patience = 30s;
/// The most that a tick feeds after the audit, when a run may be left alone for hours.
constexpr std::size_t encore_records = 10;
constexpr std::size_t encore_bytes = 2'000;

/// The run cannot go on, but what it did so far can be audited.
class cut_short : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Reads a topic on a thread of its own.
class follower {
 public:
  follower(const venue& place, const std::string& topic, const std::function<void(stored_record)>& visit)
      : done_{std::async(std::launch::async, [&place, topic, visit, stop = stop_.get_token()] {
          place.connect().follow(topic, visit, stop);
        })} {}
  follower(const follower&) = delete;
  follower& operator=(const follower&) = delete;
  follower(follower&&) = delete;
  follower& operator=(follower&&) = delete;
  ~follower() { stop_.request_stop(); }

  /// Reads to the topic's end. Throws what reading threw.
  void finish() {
    stop_.request_stop();
    done_.get();
  }

 private:
  std::stop_source stop_;
  std::future<void> done_;
};

class show {
 public:
  show(const venue& place, std::span<const input_line> input, const show_options& options,
       const std::atomic<bool>& interrupted)
      : place_{place},
        options_{options},
        interrupted_{interrupted},
        input_{input},
        total_{input.size()},
        audit_{input},
        feeder_{place.connect(), place.orders(), input},
        invoices_{place, place.invoices(), [this](const stored_record& each) { audit_.add_invoice(each); }},
        letters_{place, place.dead_letters(), [this](const stored_record& each) { audit_.add_dead_letter(each); }} {}

  /// Throws `cut_short`.
  void perform() {
    member& first = start("A");
    run_until("member A to join", 0, [&] { return first.status().partitions > 0; });
    if (const auto page = first.status_page()) display_.event(fmt::format("Its status page is at {}", *page));
    run_until("the first invoices", total_ / 5, [&] { return is_fed(total_ / 5); });

    member& second = start("B");
    run_until("member B to join", total_ * 3 / 5, [&] { return second.status().partitions > 0; });
    display_.event("Member B has taken over partitions from A");
    run_until("both members to work", total_ * 7 / 10, [&] { return is_fed(total_ * 7 / 10); });

    stop("B", second);
    run_until("the last outputs", total_, [&] { return audit_.so_far().oldest_open == total_; });
    // Whatever B left uncommitted is repeated only now, and must be counted.
    auto cluster = place_.connect();
    run_until("the last commit", total_, [&] { return has_no_lag(cluster); });
    if (!options_.keep_running) stop("A", first);
    display_.event(fmt::format("Supervisors replaced {} crashed handlers on the way", restarts()));
  }

  /// Makes room for the totals.
  void end_progress() const { display_.erase_progress(); }

  totals sum_up() {
    invoices_.finish();
    letters_.finish();
    for (const auto& [name, each] : members_) {
      std::ifstream archive{each.archive()};
      for (std::string line; std::getline(archive, line);) audit_.add_archived(std::move(line));
    }
    return audit_.sum_up(feeder_.produced());
  }

  /// Feeds the input to member A slowly, over and over, until interrupted. Throws `cut_short`.
  void encore() {
    member& first = members_.at("A");
    fmt::print("\nMember A goes on billing until Ctrl-C.\n");
    if (const auto page = first.status_page()) fmt::print("Its status page is at {}\n", *page);
    std::fflush(stdout);

    auto cluster = place_.connect();
    for (std::size_t next = 0, unpaid_bytes = 0; !interrupted_; unpaid_bytes -= std::min(unpaid_bytes, encore_bytes)) {
      std::vector<troupe::output> batch;
      while (batch.size() < encore_records && unpaid_bytes < encore_bytes) {
        const input_line& line = input_[next++ % total_];
        batch.push_back({.topic = place_.orders(), .key = line.key, .value = line.text});
        unpaid_bytes += line.text.size();
      }
      cluster.produce(batch);
      std::this_thread::sleep_for(tick);
      check_members();
    }
    // It must be gone before its topics are deleted, and a shutdown has a time limit of its own.
    first.ask_to_stop();
    while (!first.status().exit_status) {
      std::this_thread::sleep_for(tick);
      check_members();
    }
  }

 private:
  member& start(const std::string& name) {
    auto command = place_.member_flags();
    command.insert(command.begin(), {options_.orders_program, "--crash-rate", fmt::to_string(options_.crash_rate)});
    display_.event(fmt::format("Member {} starts", name));
    return members_.try_emplace(name, command, options_.directory / ("member-" + name)).first->second;
  }

  void stop(const std::string& name, member& leaving) {
    display_.event(fmt::format("Member {} gets SIGTERM", name));
    leaving.ask_to_stop();
    run_until(fmt::format("member {} to stop", name), total_, [&] { return leaving.status().exit_status.has_value(); });
    display_.event(fmt::format("Member {} has drained, committed and left", name));
  }

  /// Feeds the records before index `end` at the demo's pace, until `done`.
  void run_until(std::string_view awaited, std::size_t end, const std::function<bool()>& done) {
    const std::size_t per_tick = total_ / feeding_ticks + 1;
    auto last_movement = clock::now();
    for (std::size_t oldest_open = 0; !done();) {
      const auto now = clock::now();
      if (interrupted_) throw std::runtime_error{"interrupted"};
      const progress seen = audit_.so_far();
      if (std::exchange(oldest_open, seen.oldest_open) != seen.oldest_open) last_movement = now;
      if (now > last_movement + patience) throw cut_short{fmt::format("gave up waiting for {}", awaited)};

      feeder_.feed(std::min(end, feeder_.produced() + per_tick), oldest_open);
      display_.show_progress(describe(seen));
      std::this_thread::sleep_until(now + tick);
      check_members();
    }
  }

  void check_members() {
    for (auto& [name, each] : members_) {
      const auto status = each.refresh().exit_status;
      if (!status || (*status == 0 && each.was_asked_to_stop())) continue;
      throw cut_short{fmt::format("member {} ended with status {}", name, *status)};
    }
  }

  [[nodiscard]] bool is_fed(std::size_t count) const { return feeder_.produced() >= count; }

  [[nodiscard]] bool has_no_lag(troupe::kafka::cluster_client& cluster) const {
    return std::ranges::equal(cluster.committed(place_.group(), place_.orders()), cluster.end_offsets(place_.orders()),
                              [](const auto& commit, auto end) { return (commit ? commit->offset : 0) == end; });
  }

  [[nodiscard]] std::uint64_t restarts() const {
    std::uint64_t sum = 0;
    for (const auto& [name, each] : members_) sum += each.status().restarts;
    return sum;
  }

  /// Fits 80 columns, since a wrapped line cannot be redrawn.
  [[nodiscard]] std::string describe(const progress& seen) const {
    auto text = fmt::format("sent {}, billed {}, bad {}, crashes {}, owners", feeder_.produced(), seen.invoices,
                            seen.dead_letters, restarts());
    for (const auto& [name, each] : members_) text += fmt::format(" {}:{}", name, each.status().partitions);
    return text;
  }

  const venue& place_;
  const show_options& options_;
  const std::atomic<bool>& interrupted_;
  std::span<const input_line> input_;
  std::size_t total_;
  display display_;
  audit audit_;
  feeder feeder_;
  follower invoices_;
  follower letters_;
  std::map<std::string, member> members_;
};

}  // namespace

void run_show(const venue& place, std::span<const input_line> input, const show_options& options,
              const std::atomic<bool>& interrupted, const std::function<void(const show_result&)>& report) {
  show tonight{place, input, options, interrupted};
  std::string trouble;
  try {
    tonight.perform();
  } catch (const cut_short& why) {
    trouble = why.what();
  }
  const show_result result{tonight.sum_up(), trouble};
  tonight.end_progress();
  report(result);
  if (options.keep_running && trouble.empty()) tonight.encore();
}

}  // namespace demo

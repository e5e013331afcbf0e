#include "pool.hpp"

#include <fmt/format.h>

#include <troupe/settings.hpp>

namespace troupe::redis {
namespace {

void check(const options& tuning) {
  using namespace std::chrono_literals;
  std::vector<std::string> problems;
  if (tuning.timeout < 1ms || tuning.timeout > 1h) {
    problems.push_back(fmt::format("the Redis timeout must be from 1 ms to 1 h, not {} ms", tuning.timeout.count()));
  }
  if (tuning.connections < 1) {
    problems.push_back(fmt::format("the Redis connections must be at least 1, not {}", tuning.connections));
  }
  if (tuning.lease < 0ms) {
    problems.push_back(fmt::format("the Redis lease must be 0 or more, not {} ms", tuning.lease.count()));
  }
  if (!problems.empty()) throw settings_error{std::move(problems)};
}

}  // namespace

pool::pool(std::string_view url, const options& tuning)
    : server_{parse_url(url)}, timeout_{tuning.timeout}, turns_{tuning.connections} {
  check(tuning);
}

reply pool::call(std::span<const std::string_view> words) {
  std::optional<connection> line = borrow();
  try {
    if (!line || !line->is_open()) line.emplace(server_, timeout_);
    reply answer = line->call(words);
    give_back(std::move(line));
    return answer;
  } catch (...) {
    // Also after a refusal: if the server has become a replica, its name may lead to the new primary.
    line.reset();
    give_back(std::nullopt);
    throw;
  }
}

std::optional<connection> pool::borrow() {
  std::unique_lock lock{mutex_};
  if (!returned_.wait_for(lock, timeout_, [this] { return turns_ > 0; })) {
    throw server_error{server_, fmt::format("no connection came free within {} ms", timeout_.count())};
  }
  --turns_;
  if (idle_.empty()) return std::nullopt;
  connection newest = std::move(idle_.back());
  idle_.pop_back();
  return newest;
}

void pool::give_back(std::optional<connection> used) {
  const std::lock_guard lock{mutex_};
  if (used) idle_.push_back(std::move(*used));
  ++turns_;
  returned_.notify_one();
}

}  // namespace troupe::redis

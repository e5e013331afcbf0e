#include "actors/dispatcher/token_bucket.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace troupe::core {
namespace {

using seconds = std::chrono::duration<double>;

constexpr seconds default_burst{0.1};
// A high rate is served in hand-offs this far apart, rather than token by token.
constexpr seconds least_gap{0.002};
// What accrues while a late timer or a busy handler keeps a full bucket waiting is not lost. It never makes a token.
constexpr double slack = 0.9;
constexpr seconds longest_refill = std::chrono::hours{24};

}  // namespace

void token_bucket::set(const rate_limit& rate, time_point now) {
  const bool was_limited = limited();
  refill(now);
  per_second_ = rate.per_second;
  burst_ = rate.burst > 0 ? rate.burst : std::ceil(rate.per_second * default_burst.count());
  tokens_ = was_limited ? std::min(tokens_, burst_) : burst_;
}

time_point token_bucket::ready_at(std::size_t wanted) const {
  if (!limited()) return {};
  const double worthwhile = std::max(static_cast<double>(wanted), per_second_ * least_gap.count());
  const double missing = std::max(std::floor(std::min(worthwhile, burst_ / 2)), 1.0) - tokens_;
  if (missing <= 0) return {};
  // The extra microsecond outweighs rounding.
  return filled_at_ + std::chrono::ceil<duration>(std::min(seconds{missing / per_second_ + 1e-6}, longest_refill));
}

std::size_t token_bucket::take(std::size_t most, time_point now) {
  if (!limited()) return most;
  refill(now);
  const double taken = std::floor(std::min(tokens_, static_cast<double>(most)));
  tokens_ -= taken;
  return static_cast<std::size_t>(taken);
}

void token_bucket::give_back(std::size_t count) {
  tokens_ = std::min(tokens_ + static_cast<double>(count), burst_ + slack);
}

void token_bucket::refill(time_point now) {
  tokens_ = std::min(tokens_ + seconds{now - std::exchange(filled_at_, now)}.count() * per_second_, burst_ + slack);
}

}  // namespace troupe::core

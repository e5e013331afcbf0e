#include <fmt/format.h>

#include <array>
#include <cstdint>
#include <limits>
#include <string>

#include "config/steps.hpp"

namespace troupe::config {
namespace {

/// `lower` plus `gap` must not pass `upper`.
struct order {
  std::string_view lower;
  std::string_view upper;
  std::int64_t gap;
  std::string_view reason;
};

constexpr std::array orders{
    order{"heartbeat.interval.ms", "session.timeout.ms", 1, "or the session ends between two heartbeats"},
    order{"session.timeout.ms", "max.poll.interval.ms", 0, "as librdkafka requires"},
    order{"troupe.drain.timeout.ms", "max.poll.interval.ms", 1, "or a slow drain costs this member its place"},
    order{"troupe.drain.timeout.ms", "troupe.shutdown.timeout.ms", 1, "or a shutdown can end before its last commit"},
    order{"troupe.commit.interval.ms", "troupe.lease.ms", 1, "or work stops between commits, which renew the lease"},
    order{"reconnect.backoff.ms", "reconnect.backoff.max.ms", 0, "as librdkafka requires"},
};

/// librdkafka raises `receive.message.max.bytes` by itself, unless that is set.
constexpr order response_order{"fetch.max.bytes", "receive.message.max.bytes", 512, "or a response cannot be read"};

/// A range narrower than librdkafka's own, which it enforces only when it builds a client.
struct limit {
  std::string_view key;
  std::int64_t least;
  std::int64_t most;
  std::string_view fix;
};

constexpr auto unbounded = std::numeric_limits<std::int64_t>::max();
constexpr std::array limits{
    limit{"max.in.flight.requests.per.connection", 1, 5, "the idempotent producer keeps order up to 5; use 5 or less"},
    limit{"retries", 1, unbounded, "the idempotent producer must be able to retry; remove it"},
    limit{"fetch.max.bytes", 1'000, unbounded, "librdkafka cannot fetch so little; use 1000 or more"},
};

std::string relation(std::int64_t gap) {
  if (gap == 0) return "must not be above";
  return gap == 1 ? "must be below" : fmt::format("must be at least {} below", gap);
}

void check_order(draft& all, const order& rule) {
  const auto lower = all.effective(rule.lower);
  const auto upper = all.effective(rule.upper);
  const auto low = all.number(rule.lower);
  const auto high = all.number(rule.upper);
  if (!lower || !upper || !low || !high || *low + rule.gap <= *high) return;
  all.complain(fmt::format("({}) {} ({}), {}; lower the first or raise the second", lower->shown, relation(rule.gap),
                           upper->shown, rule.reason));
}

}  // namespace

void check_together(draft& all) {
  if (all.lacks("bootstrap.servers")) {
    all.complain("bootstrap.servers is not set; give -b HOST:PORT, or set it in a file or TROUPE_BOOTSTRAP_SERVERS");
  }
  if (all.lacks("group.id")) all.complain("group.id is not set; give -G GROUP, or set it in a file or TROUPE_GROUP_ID");

  for (const auto& rule : limits) {
    const auto given = all.find(rule.key);
    const auto number = all.number(rule.key);
    if (given && number && (*number < rule.least || *number > rule.most)) all.refuse(*given, rule.fix);
  }
  for (const auto& rule : orders) check_order(all, rule);
  if (all.find(response_order.upper)) check_order(all, response_order);
}

}  // namespace troupe::config

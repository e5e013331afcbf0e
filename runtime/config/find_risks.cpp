#include <fmt/format.h>

#include <array>
#include <cstdint>

#include "config/http_address.hpp"
#include "config/steps.hpp"
#include "core/plan/tuning.hpp"

namespace troupe::config {
namespace {

/// `value` should not pass what `most` makes of `limit`.
struct proportion {
  std::string_view value;
  std::string_view relation;
  std::string_view limit;
  std::int64_t (*most)(std::int64_t limit);
  std::string_view risk;
};

constexpr std::int64_t revoke_after_drain =
    (core::tuning{}.interrupt_grace() + core::tuning::revoke_commit_timeout).count();

constexpr std::array proportions{
    proportion{"heartbeat.interval.ms", "is above a third of", "session.timeout.ms",
               [](std::int64_t session) { return session / 3; },
               "a late heartbeat or two cost this member its partitions"},
    proportion{"troupe.lease.ms", "is above", "session.timeout.ms", [](std::int64_t session) { return session; },
               "work may go on after a partition has a new owner"},
    proportion{"troupe.commit.interval.ms", "is above half of", "troupe.lease.ms",
               [](std::int64_t lease) { return lease / 2; }, "one slow commit can end the lease and stop all work"},
    proportion{"troupe.drain.timeout.ms", "is above 60% of", "troupe.shutdown.timeout.ms",
               [](std::int64_t shutdown) { return shutdown * 6 / 10; },
               "a shutdown interrupts calls that a revoke would wait for"},
    proportion{"troupe.drain.timeout.ms", "leaves too little of", "max.poll.interval.ms",
               [](std::int64_t poll) { return poll - revoke_after_drain; },
               "this member can lose its place before a revoke has committed, which may take 5.5 s more"},
};

}  // namespace

std::vector<std::string> find_risks(const draft& all) {
  std::vector<std::string> risks;
  for (const proportion& rule : proportions) {
    // The broker decides the session then, so librdkafka's default says nothing.
    if (rule.limit == "session.timeout.ms" && all.text("group.protocol") == "consumer") continue;
    const auto value = all.effective(rule.value);
    const auto limit = all.effective(rule.limit);
    const auto high = all.number(rule.limit);
    if (!value || !limit || !high || all.number(rule.value) <= rule.most(*high)) continue;
    risks.push_back(fmt::format("({}) {} ({}), so {}; lower the first or raise the second", value->shown, rule.relation,
                                limit->shown, rule.risk));
  }

  const auto reset = all.find("auto.offset.reset");
  if (reset && (reset->value == "latest" || reset->value == "largest" || reset->value == "end")) {
    risks.push_back(reset->shown +
                    ": a partition with no valid offset, such as one that was just added, skips the records that it "
                    "has; use earliest unless those may be lost");
  }
  if (const auto recount = all.find("troupe.state.recount"); recount && recount->value == "true") {
    risks.push_back(recount->shown +
                    ": a reset of the offsets counts records twice; remove it once the recount has begun");
  }
  const auto listening = all.find("troupe.http.address");
  const auto address = listening ? read_http_address(listening->value) : std::nullopt;
  if (listening && address && !address->is_loopback() && all.find("troupe.http.token")) {
    risks.push_back(listening->shown +
                    ": the controls' token would cross the network in plain HTTP; send it only through a tunnel or a "
                    "proxy with TLS, or listen on loopback");
  }
  return risks;
}

}  // namespace troupe::config

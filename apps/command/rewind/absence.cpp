#include "command/rewind/absence.hpp"

#include <fmt/format.h>

#include "command/common/text.hpp"

namespace troupe::rewinding {

absence::~absence() {
  try {
    link_.give({core::group_order::kind::join});
  } catch (const std::runtime_error& error) {
    out_.note(fmt::format("{}; the members join again by themselves within {} s", error.what(), lease.count()));
  }
}

void absence::renew() {
  const auto now = std::chrono::steady_clock::now();
  if (now < next_renewal_) return;
  next_renewal_ = now + lease / 5;
  link_.give({.what = core::group_order::kind::leave, .lasts = lease});
}

void absence::begin(std::chrono::seconds timeout, const std::stop_token& stop) {
  for (const auto deadline = std::chrono::steady_clock::now() + timeout;;
       link_.listen(std::chrono::milliseconds{100})) {
    if (stop.stop_requested()) throw std::runtime_error{"interrupted; no offset was changed"};
    renew();
    const std::vector<kafka::group_member> left = link_.describe().members;
    if (left.empty()) return;
    if (std::chrono::steady_clock::now() < deadline) continue;
    throw std::runtime_error{fmt::format(
        "the group still has {} after {} s, such as {} at {}, so no offset was changed; raise --wait, or stop it",
        command::counted(std::ssize(left), "member"), timeout.count(),
        left.front().instance_id.value_or(left.front().id), left.front().host)};
  }
}

}  // namespace troupe::rewinding

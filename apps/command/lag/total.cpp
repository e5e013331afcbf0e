#include "command/lag/total.hpp"

#include <fmt/core.h>

#include "command/common/text.hpp"

namespace troupe::lag {

void total::add(const standing& each) {
  ++partitions_;
  if (each.progress) parked_ += each.progress->parked_records();
  if (const std::optional<std::int64_t> own = each.lag()) {
    known_ = known_.value_or(0) + *own;
  } else if (!each.is_empty()) {  // Many clients commit nothing in a partition until they have read a record there.
    ++doubtful_;
  }
}

std::string total::text() const {
  const std::string all = command::counted(partitions_, "partition");
  if (!known_) return fmt::format("lag unknown in {}", all);
  const std::string parked = parked_ > 0 ? fmt::format(", and {} parked", parked_) : "";
  if (doubtful_ == 0) return fmt::format("lag {} in {}{}", *known_, all, parked);
  return fmt::format("lag unknown in {} of {}, and {} in the rest{}", doubtful_, all, *known_, parked);
}

}  // namespace troupe::lag

// The rounds that any consumer can play.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "job.hpp"

namespace race {

/// What a scene needs of a record.
struct arrival {
  std::int32_t partition;
  std::int64_t offset;
  std::string_view value;
};

/// Is called for each record, on any thread.
using handler = std::function<void(const arrival&)>;
/// A running member of the job's group. It commits and leaves when it is destroyed.
using member = std::shared_ptr<void>;
/// Starts a member.
using joiner = std::function<member(const job&, handler)>;

/// Plays the job's scene, with its work in the handler.
[[nodiscard]] result play(const job& asked, const joiner& join);

}  // namespace race

// Not part of the API.
#pragma once

namespace troupe::detail {

/// The base of an interface: its objects are neither copied nor moved.
class pinned {
 public:
  pinned() = default;
  pinned(const pinned&) = delete;
  pinned& operator=(const pinned&) = delete;
  pinned(pinned&&) = delete;
  pinned& operator=(pinned&&) = delete;
  virtual ~pinned() = default;
};

}  // namespace troupe::detail

// RAII for C handles.
#pragma once

#include <memory>

namespace troupe::workers {

/// Calls `Destroy` on a handle.
template <auto Destroy>
struct destroyer {
  template <class Handle>
  void operator()(Handle* handle) const noexcept {
    Destroy(handle);
  }
};

/// Owns a `Handle`.
template <class Handle, auto Destroy>
using owned = std::unique_ptr<Handle, destroyer<Destroy>>;

}  // namespace troupe::workers

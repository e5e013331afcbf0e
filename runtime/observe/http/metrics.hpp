// The Prometheus metrics, declared once for the endpoint and the manual.
#pragma once

#include <string>
#include <troupe/snapshot.hpp>

namespace troupe::observe {

/// In Prometheus's text format. The names in `all` must be valid UTF-8.
[[nodiscard]] std::string metrics_as_text(const snapshot& all);

/// The manual's table.
[[nodiscard]] std::string metrics_as_markdown();

}  // namespace troupe::observe

// What the budget counts.
#pragma once

#include <algorithm>
#include <cstdint>

namespace troupe::core {

/// An amount of records and bytes, or a change in one.
struct load {
  std::int64_t records = 0;
  std::int64_t bytes = 0;

  /// Whether more may be added. A limit is soft, so that one oversized record always fits.
  [[nodiscard]] constexpr bool below(const load& limit) const { return records < limit.records && bytes < limit.bytes; }

  constexpr load& operator+=(const load& more) { return *this = *this + more; }
  constexpr load& operator-=(const load& less) { return *this = *this - less; }
  friend constexpr load operator+(load a, load b) { return {a.records + b.records, a.bytes + b.bytes}; }
  friend constexpr load operator-(load a, load b) { return {a.records - b.records, a.bytes - b.bytes}; }
  friend constexpr load operator*(load one, std::int64_t times) { return {one.records * times, one.bytes * times}; }
  friend constexpr load operator/(load whole, std::int64_t parts) {
    return {(whole.records + parts - 1) / parts, (whole.bytes + parts - 1) / parts};
  }
  friend constexpr bool operator==(const load&, const load&) = default;
};

/// In each measure.
constexpr load smaller(load a, load b) { return {std::min(a.records, b.records), std::min(a.bytes, b.bytes)}; }
constexpr load larger(load a, load b) { return {std::max(a.records, b.records), std::max(a.bytes, b.bytes)}; }

}  // namespace troupe::core

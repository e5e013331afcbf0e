#include "core/base/histogram.hpp"

#include <algorithm>

namespace troupe::core {

duration_histogram empty_histogram() {
  using namespace std::chrono_literals;
  return {{{100us},
           {1ms},
           {5ms},
           {10ms},
           {25ms},
           {50ms},
           {100ms},
           {250ms},
           {500ms},
           {1s},
           {2'500ms},
           {5s},
           {10s},
           {30s},
           {1min},
           {5min},
           {duration::max()}}};
}

void count_into(duration_histogram& into, duration total, std::uint64_t count) {
  if (count == 0) return;
  const duration mean = total / static_cast<duration::rep>(count);
  std::ranges::lower_bound(into.buckets, mean, {}, &duration_histogram::bucket::limit)->count += count;
  into.count += count;
  into.sum += total;
}

void merge_into(duration_histogram& into, const duration_histogram& more) {
  for (std::size_t index = 0; index < more.buckets.size(); ++index) {
    into.buckets.at(index).count += more.buckets[index].count;
  }
  into.count += more.count;
  into.sum += more.sum;
}

}  // namespace troupe::core

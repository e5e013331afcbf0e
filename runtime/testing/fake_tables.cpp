#include "testing/fake_tables.hpp"

#include "core/table/table_rows.hpp"

namespace troupe::testing {

void fake_tables::follow(const core::consumer_plan& plan, const fake_cluster& cluster, core::time_point now) {
  for (const auto& table : plan.tables) {
    for (auto each = cluster.partitions.lower_bound({table->topic, 0});
         each != cluster.partitions.end() && each->first.topic == table->topic; ++each) {
      const auto& [source, log] = *each;
      std::int64_t& next = positions_[source];
      for (auto found = log.records.lower_bound(next); found != log.records.end(); ++found) {
        const output& record = found->second;
        if (record.key) table->rows->apply({*record.key, record.value, source.partition, record.timestamp.value()});
        next = found->first + 1;
      }
    }
    table->rows->confirm(now);
  }
}

}  // namespace troupe::testing

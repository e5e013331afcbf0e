// The example of docs/operations/monitoring.md.
#include <sstream>
#include <troupe/testing.hpp>

#include "support/catch.hpp"

using namespace std::chrono_literals;

void report_stuck_records(const troupe::snapshot& now, std::ostream& out) {
  for (const troupe::partition_snapshot& each : now.partitions) {
    for (const troupe::unfinished_record& record : each.stuck) {
      out << each.source.topic << " is stuck at " << record.offset << ": " << record.problem << '\n';
    }
  }
}

TEST_CASE("a stuck record is reported, and can be given up") {
  troupe::testing::harness app;
  app.route("orders", [](const troupe::record&) { return troupe::reject("no such customer"); },
            {.on_exhausted = troupe::on_exhausted::hold_lane});
  app.produce("orders", "ada", "{}");
  app.advance(2min);

  std::ostringstream report;
  report_stuck_records(app.snapshot(), report);
  CHECK(report.str().starts_with("orders is stuck at 0: "));

  app.send_to_dead_letters("orders", 0, 0);
  CHECK(app.settle());
  CHECK(app.records("orders-dlt").size() == 1);
}

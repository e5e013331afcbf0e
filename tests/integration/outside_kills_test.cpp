// A process that is killed from outside again and again, on Apache Kafka.
#include <fmt/format.h>

#include <csignal>
#include <thread>

#include "support/catch.hpp"
#include "support/scribe.hpp"

namespace troupe::test {

TEST_CASE("a SIGKILL soon after every start dead-letters nothing, and the log says what is wrong") {
  scene test;
  constexpr std::size_t records = 16;
  test.produce(records, 1, [](int number) { return fmt::format("fine {}", number); });
  // A static member takes its own place at once, so no death has to wait for a session to end.
  const std::string instance = "group.instance.id=only";
  int kills = 0;
  for (bool said_so = false; !said_so && kills < 30; ++kills) {
    process member = start_scribe(test, fmt::format("member-{}", kills), {"--work-ms", "3000", "-X", instance});
    REQUIRE(prints(member, "assigned"));
    std::this_thread::sleep_for(500ms);  // The probe's period, which is the fault under test.
    member.signal(SIGKILL);
    REQUIRE(member.wait() == 128 + SIGKILL);
    said_so = member.printed().find("being killed whatever it runs") != std::string::npos;
  }
  CHECK(kills < 30);

  const process mended = start_scribe(test, "mended", {"-X", instance});
  REQUIRE(test.catches_up());
  const tally result{test};
  fmt::print("{} kills, {} of {} handled\n", kills, result.handled.size(), records);
  CHECK(result.handled.size() == records);
  CHECK(result.out_of_order == 0);
}

}  // namespace troupe::test

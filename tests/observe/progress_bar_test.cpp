// The line that a run to the topics' ends shows on a terminal.
#include "observe/status/progress_bar.hpp"

#include "support/catch.hpp"

namespace troupe::observe {

TEST_CASE("the progress bar estimates the time that is left, and says what else is waited for") {
  const std::chrono::seconds time{10};
  CHECK(progress_bar({1'000, 0}, time) == "[--------------------]   0%  0 of 1000");
  CHECK(progress_bar({1'000, 250}, time) == "[#####---------------]  25%  250 of 1000, about 30s left");
  CHECK(progress_bar({1'000, 990, 10}, time) == "[###################-]  99%  990 of 1000, 10 parked");
  CHECK(progress_bar({0, 0, 0, 3}, time) == "[####################] 100%  0 of 0, 3 in retry topics or mailboxes");
}

}  // namespace troupe::observe

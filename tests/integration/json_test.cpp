// troupe::json on Apache Kafka.
#include <atomic>
#include <troupe/json.hpp>

#include "support/catch.hpp"
#include "support/scene.hpp"

namespace troupe::test {
namespace {

struct line {
  int quantity = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(line, quantity)

}  // namespace

TEST_CASE("a number that does not fit its field is dead-lettered with the field's name") {
  scene test;
  test.produce(3, 1, [](int number) { return number == 1 ? R"([{"quantity": 12.99}])" : R"([{"quantity": 1e2}])"; });
  std::atomic<int> total = 0;
  consumer app{test.member()};
  app.route(test.name, json<std::vector<line>>(), [&](const std::vector<line>& all) { total += all[0].quantity; });
  app.start();
  REQUIRE(test.catches_up());

  CHECK(total == 200);
  const auto letters = test.cluster.read_topic(test.dead_letters);
  REQUIRE(letters.size() == 1);
  CHECK(letters[0].value == R"([{"quantity": 12.99}])");
  CHECK(std::ranges::any_of(letters[0].headers, [](const auto& header) {
    return header.value.value_or("").starts_with("field [0].quantity: the number has a fraction");
  }));
}

}  // namespace troupe::test

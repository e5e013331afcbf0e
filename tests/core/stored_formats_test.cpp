// What inboxes, stores and changelogs keep. Every later Troupe must open the fixtures.
#include <absl/strings/escaping.h>

#include "fuzz/stored_checks.hpp"
#include "support/check_property.hpp"
#include "support/hex.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;
using test::bytes_of;

// To "t", with a null key, the value "v", partition 2, the time 5 and one header "h" with a null value.
const std::string output_hex = "0000000174 ffffffff 0000000176 00000002 0000000000000005 00000001 0000000168 ffffffff";
const std::string outbox_v1 =
    "troupe-outbox/1\n" + bytes_of("00000002696e 00000003 8badf00d 0000000000000011 00000001" + output_hex);
const std::string store_v1 =
    "troupe-state/1\n" +
    bytes_of("00000001 8badf00d 0000000000000007 00000001 0000000000000009 000000000000000b 00000001 00000001" +
             output_hex);
const std::string store_v2 = "troupe-state/2\n" + bytes_of(
                                                      "00000001 8badf00d 00000004 0000002a 0000000000000007 00000001 "
                                                      "0000000000000009 000000000000000b 00000001 00000001" +
                                                      output_hex);
const std::string progress_v1 =
    "troupe-progress/1\n" + bytes_of("0000000000000064 00000026") + "troupe/1 base=100 done=bA crc=dfd2467b";
const std::string changelog_v1 = "troupe-changelog/1\n" + bytes_of("8badf00d 0000000000000100 00000000000003e8");

void check_output(const output& found) {
  CHECK(found.topic == "t");
  CHECK_FALSE(found.key);
  CHECK(found.value == "v");
  CHECK(found.partition == 2);
  CHECK(found.timestamp == timestamp{5ms});
  CHECK(found.headers == std::vector<header>{{"h", std::nullopt}});
}

}  // namespace

TEST_CASE("version 1 of an outbox opens") {
  const outbox found = unpack_outbox(outbox_v1);
  CHECK(found.origin == coordinates{{"in", 3}, 0x8BADF00D, 17});
  REQUIRE(found.outputs.size() == 1);
  check_output(found.outputs[0]);
  CHECK(pack(found.origin, found.outputs) == outbox_v1);
}

TEST_CASE("versions 1 and 2 of a store's checkpoint open") {
  const std::optional<std::int32_t> epoch = GENERATE(false, true) ? std::optional{4} : std::nullopt;
  store_checkpoint found = unpack_store_checkpoint(epoch ? store_v2 : store_v1);
  CHECK(found.state == progress{.next = 7,
                                .finished = {{9, 11}},
                                .log = log_id{1, 0x8BADF00D},
                                .leader_epoch = epoch,
                                .state_id = epoch ? std::optional{42U} : std::nullopt});
  REQUIRE(found.unsent.size() == 1);
  CHECK(found.unsent[0].first == output_kind::dead_letter);
  check_output(found.unsent[0].second);
  found.state.leader_epoch = 4;
  found.state.state_id = 42;
  CHECK(pack(found) == store_v2);
}

TEST_CASE("version 1 of a changelog's progress opens") {
  const progress found = unpack_progress(progress_v1);
  CHECK(found == progress{100, {{103, 106}}});
  CHECK(pack(found) == progress_v1);
  CHECK(progress_key(std::nullopt) == "0progress");
  CHECK(progress_key(0) == "0progress/0");
}

TEST_CASE("version 1 of a changelog's keys and checkpoint opens") {
  const changelog_checkpoint found = unpack_changelog_checkpoint(changelog_v1);
  CHECK(found.topic_id == 0x8BADF00D);
  CHECK(found.next == 256);
  CHECK(found.written == timestamp{1s});
  CHECK(pack(found) == changelog_v1);
  CHECK(absl::BytesToHexString(state_prefix("ab")) == "31000000026162");
  CHECK(absl::BytesToHexString(state_prefix(std::nullopt)) == "31ffffffff");
}

TEST_CASE("stored bytes that are cut short are refused, and damaged ones do no harm") {
  for (std::size_t size = 0; size < store_v1.size(); ++size)
    CHECK_THROWS(unpack_store_checkpoint(store_v1.substr(0, size)));
  for (std::size_t size = 0; size < outbox_v1.size(); ++size) CHECK_THROWS(unpack_outbox(outbox_v1.substr(0, size)));
  test::check_property(
      [](std::size_t place, char byte) {
        for (std::string bytes : {outbox_v1, store_v1, store_v2, progress_v1, changelog_v1}) {
          bytes[place % bytes.size()] = byte;
          fuzz::check_stored(bytes);
        }
      },
      1'000);
}

}  // namespace troupe::core

// Entities' messages, state and bad input. The seeded simulation has their promises through faults.
#include "actors/entity_rig.hpp"
#include "core/base/partitioner.hpp"
#include "core/formats/envelope.hpp"
#include "core/formats/retry_copy.hpp"

namespace troupe::test::entities {
namespace {

struct echo {
  using state = int;

  static void on(const note& message, self<echo>& self) {
    ++self.state();
    self.reply(ring{message.text + " from " + std::string{self.id()}});
  }
};

namespace other {
struct note {};
TROUPE_JSON(note)

struct reader {
  using state = int;
  static void on(const note& /*any*/, self<reader>& /*self*/) {}
};
}  // namespace other

// Replaces an entity's committed state, as another build might have.
void store_state(diary_rig& test, const std::string& id, const std::string& bytes) {
  test.cluster.append(
      {test.changelog, core::entity_key(id), core::pack(core::entity_row{bytes}), {}, core::partition_of(id, 2)});
  test.crash();
}

std::string stored_state(diary_rig& test, const std::string& id) {
  std::string last;
  for (const output& each : test.cluster.records(test.changelog)) {
    if (each.key == core::entity_key(id)) last = core::unpack_entity(each.value.value()).state.value();
  }
  return last;
}

std::string mistake_of(const std::function<void(rig&)>& declare) {
  rig test;
  test.use_transactions();
  declare(test);
  try {
    test.advance({});
  } catch (const settings_error& mistake) {
    return mistake.what();
  }
  return "";
}

}  // namespace

TEST_CASE("an entity gets the records of all its sources, whatever their keys and partitions") {
  diary_rig test;
  test.cluster.create_topic("by-field", 5);
  test.diaries.from("by-field", json<note>(), &note::text);
  test.diaries.from("mixed", [](std::string_view text) -> std::optional<std::variant<note, ring>> {
    if (text == "skip") return std::nullopt;
    return text == "ring" ? std::variant<note, ring>{ring{"rung"}} : note_of(text);
  });
  test.write("a", "first");
  REQUIRE(test.settle());
  test.cluster.append({"by-field", std::nullopt, R"({"text": "a"})"});
  REQUIRE(test.settle());
  for (const char* text : {"skip", "ring", "last"}) test.cluster.append({"mixed", "a", text});

  REQUIRE(test.settle());
  CHECK(test.texts("a") == strings{"first", "a", "last"});
  CHECK(test.values("rings") == strings{"rung"});
  CHECK_FALSE(test.diaries.query("b").state);
}

TEST_CASE("a tell reaches another type of entity with its trace, and a reply comes back") {
  diary_rig test{[](const std::string& text, self<diary>& self) { self.tell<echo>("e", note{text}); }};
  const auto echoes =
      test.entity<echo, note>("echo", spawn<echo>(), {.state = test.disk.backend(state_home::changelog)});
  const header trace{"traceparent", "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"};
  test.cluster.append({"in", "a", "hello", {trace}});

  REQUIRE(test.settle());
  CHECK(test.values("rings") == strings{"hello from e"});
  CHECK(test.cluster.records("rings").at(0).key == "a");
  CHECK(test.cluster.records("rings").at(0).headers == std::vector{trace});
  CHECK(echoes.query("e").state == 1);
}

TEST_CASE("an erased entity has no state and no timers, and starts afresh") {
  diary_rig test{[](const std::string& text, self<diary>& self) {
    text == "erase" ? self.erase() : self.after(text, 1h, ring{text});
  }};
  for (const char* text : {"one", "erase"}) test.write("a", text);
  REQUIRE(test.settle());
  CHECK_FALSE(test.diaries.query("a").state);
  CHECK(test.status().entities == 0);

  test.write("a", "two");
  test.advance(2h);
  CHECK(test.texts("a") == strings{"two"});
  CHECK(test.values("rings") == strings{"two"});
}

TEST_CASE("a source's record with no id, or that does not decode, is dead-lettered") {
  diary_rig test;
  test.diaries.from("typed", json<note>());
  test.cluster.append({"in", std::nullopt, "no key"});
  test.write(std::string(1'025, 'k'), "a long key");
  test.cluster.append({"typed", "a", "{}"});
  test.write("a", "good");

  REQUIRE(test.settle());
  REQUIRE(test.errors("in-dlt").size() == 2);
  CHECK_THAT(test.errors("in-dlt")[0], ContainsSubstring("there is no id for diary"));
  CHECK_THAT(test.errors("in-dlt")[1], ContainsSubstring("has 1025 bytes; give one of 1 to 1024"));
  CHECK_THAT(test.errors("typed-dlt").at(0), ContainsSubstring("the field text is missing"));
  CHECK(test.texts("a") == strings{"good"});
}

TEST_CASE("state that does not decode holds only its entity, and is never reset") {
  diary_rig test;
  test.write("a", "one");
  REQUIRE(test.settle());
  store_state(test, "a", R"({"texts": 7})");
  for (const char* id : {"a", "b", "c", "d"}) test.write(id, "two");

  CHECK_FALSE(test.settle(1h));
  for (const char* id : {"b", "c", "d"}) CHECK(test.texts(id) == strings{"two"});
  CHECK(stored_state(test, "a") == R"({"texts": 7})");
  CHECK(test.logged("its state does not decode, and is kept as it is") > 0);
  CHECK(test.read_status().routes.at(0).breaker == breaker_state::closed);
  CHECK(test.cluster.records(test.mailbox + "-dlt").empty());

  store_state(test, "a", R"({"texts": ["mended"]})");
  REQUIRE(test.settle());
  CHECK(test.texts("a") == strings{"mended", "two"});
}

TEST_CASE("state and messages open with a field missing, and state keeps a field that this build does not know") {
  diary_rig test;
  test.write("a", "one");
  REQUIRE(test.settle());
  store_state(test, "a", R"({"added":{"later":1}})");
  test.cluster.append(core::make_envelope({test.mailbox, 2}, "a", {"note", R"({"other":1})"}, std::nullopt));

  REQUIRE(test.settle());
  CHECK(stored_state(test, "a") == R"({"added":{"later":1},"texts":[""]})");
}

TEST_CASE("a message of a later build waits and is reported, and a record that Troupe did not write is dead-lettered") {
  diary_rig test;
  REQUIRE(test.settle());
  test.cluster.append(core::make_envelope({test.mailbox, 2}, "a", {"newer", "{}"}, std::nullopt));
  test.cluster.append({test.mailbox, "b", "message/2 note\n{}"});
  test.cluster.append({test.mailbox, "c", "{}"});
  output misplaced = core::make_envelope({test.mailbox, 2}, "d", {"note", "{}"}, std::nullopt);
  misplaced.partition = 1 - misplaced.partition.value();
  test.cluster.append(misplaced);

  CHECK_FALSE(test.settle(1h));
  CHECK(test.logged(R"(diary takes no message "newer" in this build)") > 0);
  CHECK(test.logged("a later Troupe wrote this record") > 0);
  CHECK(test.errors(test.mailbox + "-dlt").size() == 2);
}

TEST_CASE("a call beyond a limit fails its attempts, and changes nothing") {
  const auto [kind, error] = GENERATE(table<std::string, std::string>({{"state", "bytes of state"},
                                                                       {"message", "message.max.bytes is"},
                                                                       {"timers", "an entity may have 1000 timers"},
                                                                       {"name", "a timer's name has 0 bytes"},
                                                                       {"reply", "cannot reply"}}));
  diary_rig test{[](const std::string& text, self<diary>& self) {
    if (text == "state") self.state().texts.emplace_back(2'000'000, 'x');
    if (text == "message") self.tell<diary>("b", note{std::string(2'000'000, 'x')});
    for (int count = 0; text == "timers" && count <= 1'000; ++count) self.after(std::to_string(count), 1s, ring{});
    if (text == "name") self.after("", 1s, ring{});
    if (text == "reply") self.reply(ring{});
  }};
  test.write("a", kind);
  test.write("a", "good");

  REQUIRE(test.settle());
  CHECK_THAT(test.errors(test.mailbox + "-dlt").at(0), ContainsSubstring(error));
  CHECK(test.texts("a") == strings{"good"});
  CHECK(test.diaries.query("a").timers.empty());
}

TEST_CASE("a number that JSON could not read back is refused when it is written") {
  CHECK_THROWS_AS(encode(std::vector{1.0, std::numeric_limits<double>::quiet_NaN()}), invalid_output);
}

TEST_CASE("the default codec reads every number that it writes") {
  double sum = 0;
  for (int cents = 1; cents < 8'000; ++cents) {
    const std::pair numbers{static_cast<float>(cents) / 100, sum += 19.99};
    using stored = codec<std::pair<float, double>>;
    REQUIRE(stored::decode(stored::encode(numbers)) == numbers);
  }
}

TEST_CASE("a source whose offset was rewound or has expired delivers nothing twice") {
  diary_rig test;
  for (const char* text : {"one", "two"}) test.write("a", text);
  REQUIRE(test.settle());
  test.stop();
  auto& source = test.cluster.partitions.at({"in", 0});
  source.committed = GENERATE(std::optional<std::int64_t>{}, std::optional<std::int64_t>{1});
  source.metadata.clear();
  test.crash();

  CHECK_FALSE(test.settle(1min));
  CHECK(test.texts("a") == strings{"one", "two"});
  CHECK(test.logged("to go forward again, reset this partition to offset 2") > 0);
  CHECK(test.logged("to start afresh, delete every mailbox and changelog of the group") > 0);
}

TEST_CASE("a tell to an address that no entity can have is dead-lettered") {
  diary_rig test{[](const std::string& text, self<diary>& self) { self.tell(entity_address{}, ring{text}); }};
  test.write("a", "one");
  REQUIRE(test.settle());
  CHECK(test.cluster.records(test.mailbox + "-dlt").size() == 1);
}

TEST_CASE("a replayed dead letter runs on its entity's state, and its timer fires") {
  bool is_broken = true;
  diary_rig test{[&](const std::string& text, self<diary>& self) {
    if (text == "late" && is_broken) throw std::logic_error{"a bug"};
    if (text == "late") self.after("t", 1min, ring{text});
  }};
  for (const char* text : {"late", "early"}) test.write("a", text);
  REQUIRE(test.settle());
  is_broken = false;
  const output letter = test.cluster.records(test.mailbox + "-dlt").at(0);
  output copy{test.mailbox + "-retry-0-for-test", letter.key, letter.value, {}, letter.partition};
  core::add_retry_headers(copy, {{test.mailbox, letter.partition.value()}}, "test", {});
  test.cluster.create_topic(copy.topic, 2);
  test.cluster.append(copy);

  REQUIRE(test.settle());
  CHECK(test.texts("a") == strings{"early", "late"});
  CHECK(test.status().timers == 1);
  test.advance(2min);
  CHECK(test.values("rings") == strings{"late"});
  CHECK(test.status().timers == 0);
}

TEST_CASE("a mailbox is read from its start whatever auto.offset.reset says, and loses what is committed") {
  diary_rig test;
  test.from_latest = true;
  test.cluster.create_topic(test.mailbox, 2);
  test.cluster.append(core::make_envelope({test.mailbox, 2}, "a", {"note", R"({"text":"early"})"}, std::nullopt));
  REQUIRE(test.settle());
  test.advance(1min);

  CHECK(test.texts("a") == strings{"early"});
  CHECK(test.cluster.partitions.at({test.mailbox, core::partition_of("a", 2)}).start == 1);
}

TEST_CASE("a changed number of mailbox partitions stops the consumer before it handles anything") {
  diary_rig test;
  test.cluster.create_topic(test.changelog, 3);
  test.write("a", "one");

  CHECK_FALSE(test.settle());
  CHECK_THAT(test.failure(), ContainsSubstring("mailbox_partitions is 2") && ContainsSubstring("set it to 3"));
  CHECK(test.committed() == 0);
}

TEST_CASE("mistakes in declaring entities are named before the start") {
  const state_backend state = testing::state_in_memory();
  const auto declare = [](rig& test, const std::string& name, const route_options& options) {
    return test.entity<echo, note>(name, spawn<echo>(), options);
  };
  CHECK_THAT(mistake_of([&](rig& test) { declare(test, "echo", {}); }), ContainsSubstring("it needs state"));
  CHECK_THAT(mistake_of([&](rig& test) { declare(test, "a b", {.state = state}); }), ContainsSubstring("its name"));
  CHECK_THAT(mistake_of([&](rig& test) { declare(test, "echo", {.ordering = ordering::partition, .state = state}); }),
             ContainsSubstring("each entity is a lane"));
  CHECK_THAT(mistake_of([&](rig& test) { declare(test, "echo", {.state = state}).from(pattern{"a.*"}, note_of); }),
             ContainsSubstring("cannot be a pattern"));
  CHECK_THAT(mistake_of([&](rig& test) {
               declare(test, "echo", {.state = state}).from("in", note_of, {.retry_topics = {1s}});
             }),
             ContainsSubstring("only forwards"));
  CHECK_THAT(mistake_of([&](rig& test) {
               for (const char* name : {"one", "two"}) declare(test, name, {.state = state});
             }),
             ContainsSubstring("its class is that of one too"));
  CHECK_THAT(mistake_of([&](rig& test) {
               declare(test, "echo", {.state = state});
               test.entity<other::reader, other::note>("reader", spawn<other::reader>(), {.state = state});
             }),
             ContainsSubstring("two types of message are named note"));
  CHECK_THAT(mistake_of([](rig& test) { test.route("in", [](const record&) {}, {.expire_after = 1h}); }),
             ContainsSubstring("expire_after needs state"));
}

TEST_CASE("a table is loaded before the first call, is followed, and holds a record whose row does not decode") {
  rig test;
  const table_ref<note> prices = test.table("prices", json<note>());
  test.route("in", [prices](const record& each, context& ctx) {
    ctx.emit("out", each.key(), prices.get(each.key()).value_or(note{"none"}).text);
  });
  test.cluster.append({"prices", "a", R"({"text": "old"})"});
  test.cluster.append({"prices", "b", "damaged"});
  test.produce({"a", "b", "c"});
  CHECK_FALSE(test.settle(1min));
  CHECK(test.values("out") == strings{"old", "none"});
  CHECK(test.logged("the value of b in the table prices does not decode") > 0);

  test.cluster.append({"prices", "a", std::nullopt});
  test.cluster.append({"prices", "b", R"({"text": "mended"})"});
  REQUIRE(test.settle());
  test.produce({"a"});
  REQUIRE(test.settle());
  CHECK(test.values("out") == strings{"old", "none", "mended", "none"});
  test.advance(2s);
  CHECK(test.read_status().tables.at(0).rows == 1);
}

TEST_CASE("a row that does not decode holds only its own record, in a batch or in a decoder") {
  rig test;
  const table_ref<note> prices = test.table("prices", json<note>());
  const auto price_of = [prices](std::string_view key) { return prices.get(key).value_or(note{"none"}).text; };
  if (GENERATE(true, false)) {
    test.route("in", price_of, [](const std::string& price, context& ctx) { ctx.emit("out", "", price); });
  } else {
    test.route("in", [price_of](std::span<const record> all, batch_context& ctx) {
      for (std::size_t index = 0; index < all.size(); ++index)
        ctx.at(index).emit("out", "", price_of(all[index].value()));
    });
  }
  test.cluster.append({"prices", "b", "damaged"});
  for (const char* key : {"a", "b", "c"}) test.cluster.append({"in", key, key});
  CHECK_FALSE(test.settle(1min));
  CHECK(test.values("out") == strings{"none", "none"});

  test.cluster.append({"prices", "b", R"({"text": "mended"})"});
  REQUIRE(test.settle());
  CHECK(test.values("out") == strings{"none", "none", "mended"});
}

TEST_CASE("a table beyond its limit stops the consumer") {
  rig test;
  const auto prices = test.table("prices", note_of, {.bytes = 100});
  test.route("in", [](const record&) {});
  test.cluster.append({"prices", "a", "1"});
  test.produce({"a"});

  CHECK_FALSE(test.settle());
  CHECK_THAT(test.failure(), ContainsSubstring("the table prices takes more than 100 bytes"));
}

TEST_CASE("an entity that waits for long is parked, and then gets its messages in order, each once") {
  bool is_down = true;
  diary_rig app{
      [&](const std::string& /*text*/, self<diary>& own) {
        if (is_down && own.id() == "slow") throw database_down{};
      },
      {.on_error = errors().on<database_down>(directive::wait), .on_unavailable = on_unavailable::back_off_lane}};
  app.tuning.budget_records = 200;
  strings written;
  for (int index = 0; index < 300; ++index) {
    app.write("slow", written.emplace_back(std::to_string(index)));
    app.write("other" + std::to_string(index % 10), "x");
  }
  app.advance(1min);
  for (int index = 0; index < 10; ++index) CHECK(app.texts("other" + std::to_string(index)).size() == 30);
  CHECK(app.logged("its lane is parked") == 1);
  app.crash();
  is_down = false;
  REQUIRE(app.settle());
  CHECK(app.texts("slow") == written);
}

}  // namespace troupe::test::entities

// The state store on a real RocksDB, and its changelog on Apache Kafka.
#include <sys/file.h>

#include <fstream>
#include <troupe/rocksdb.hpp>
#include <troupe/testing.hpp>

#include "stores/sql_fixture.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"
#include "support/scene.hpp"

namespace troupe::test {
namespace {

namespace fs = std::filesystem;
using Catch::Matchers::ContainsSubstring;
using changes = std::vector<state_change>;

// A directory of one test's own.
struct disk {
  disk() = default;
  disk(const disk&) = delete;
  disk& operator=(const disk&) = delete;
  ~disk() { fs::remove_all(root); }

  [[nodiscard]] std::unique_ptr<state_store> open(std::int32_t partition = 1, const std::string& group = "g") const {
    return rocksdb::state(root, tuning).open({group, {"in", partition}});
  }

  const fs::path root = fs::temp_directory_path() / unique_name();
  rocksdb::options tuning{};
};

std::vector<fs::path> files_like(const fs::path& root, std::string_view part) {
  std::vector<fs::path> found;
  for (const fs::path& each : fs::recursive_directory_iterator{root}) {
    if (each.filename().string().find(part) != std::string::npos) found.push_back(each);
  }
  return found;
}

// Overwrites the start of those files.
void spoil(const fs::path& root, std::string_view part) {
  const std::vector<fs::path> files = files_like(root, part);
  REQUIRE_FALSE(files.empty());
  for (const fs::path& each : files) std::fstream{each} << "not what RocksDB wrote";
}

// Counts each key's records. A tombstone erases the count.
void count(const record& given, context& ctx) {
  if (!given.has_value()) return ctx.state().erase("count");
  const std::string total = std::to_string(std::stoi(ctx.state().get("count").value_or("0")) + 1);
  ctx.state().put("count", total);
  ctx.emit(std::string{given.topic()} + "-out", given.key(), total);
}

struct counting : scene {
  counting() { cluster.create_topic(name + "-out"); }

  // Runs one member on that disk until it has handled `keys`, of which a capital is a tombstone. Gives its outputs.
  std::string run(const disk& own, std::string_view keys) {
    std::vector<output> clicks;
    std::size_t due = seen_;
    for (const char key : keys) {
      const bool erases = key < 'a';
      clicks.push_back({name, std::string{static_cast<char>(std::tolower(key))}, "click"});
      if (erases) clicks.back().value.reset();
      due += erases ? 0 : 1;
    }
    cluster.produce(clicks);
    std::vector<kafka::stored_record> all;
    {
      consumer app{member().set("troupe.transactions", "true").set("troupe.shutdown.timeout.ms", "600000")};
      app.route(name, &count, {.state = rocksdb::state(own.root)});
      app.start();
      REQUIRE(catches_up());
      REQUIRE(eventually([&] { return (all = cluster.read_topic(name + "-out")).size() >= due; }));
      // A stop does not wait for the last write to the disk, since the changelog has it.
      REQUIRE(eventually([&] {
        const partition_snapshot seen = app.snapshot().partitions.at(0);
        return seen.finished == keys.size() && seen.held_bytes == 0;
      }));
    }
    std::vector<std::string> counts;
    for (; seen_ < all.size(); ++seen_) counts.push_back(*all[seen_].key + *all[seen_].value);
    std::ranges::sort(counts);
    return fmt::to_string(fmt::join(counts, " "));
  }

 private:
  std::size_t seen_ = 0;
};

}  // namespace

TEST_CASE("RocksDB lists a partition's keys in the order of their bytes, with its newest writes") {
  const disk own;
  const auto store = own.open(1);
  own.open(10)->write(changes{{"2other", "v"}}, "c");
  store->write(changes{{"2\xff", "v"}, {"2b", "v"}, {"2a", "v"}, {"1", "v"}, {"3", "v"}}, "c");
  CHECK(store->keys("2", "3", 2) == std::vector<std::string>{"2a", "2b"});

  store->write(changes{{"2a", std::nullopt}, {"2c", "v"}}, "d");
  CHECK(store->keys("2", "3", 9) == std::vector<std::string>{"2b", "2c", "2\xff"});
}

TEST_CASE("RocksDB keeps each key's last change with the checkpoint, apart for each partition and group") {
  const disk own;
  const std::string odd{"\0/\xff", 3};
  CHECK(own.open()->checkpoint().empty());
  own.open()->write(changes{{"a", "1"}, {"a"}, {"b"}, {"b", "2"}, {odd, ""}}, "one");
  own.open(10)->write(changes{{"b", "10"}}, "ten");
  const std::string group = GENERATE(std::string{"../g"}, std::string{".."}, std::string(300, 'g'));
  CHECK_FALSE(own.open(1, group)->get("b"));
  CHECK(std::distance(fs::directory_iterator{own.root / "v1"}, {}) == 2);

  auto store = own.open();
  CHECK(store->checkpoint() == "one");
  CHECK_FALSE(store->get("a"));
  CHECK(store->get("b") == "2");
  CHECK(store->get(odd) == "");
  store->clear();
  store.reset();
  CHECK(own.open()->checkpoint().empty());
  CHECK_FALSE(own.open()->get(odd));
  CHECK(own.open(10)->get("b") == "10");
}

TEST_CASE("a partition in RocksDB is not opened again until its last store is gone") {
  const disk own;
  auto first = own.open();
  const auto neighbour = own.open(2);
  CHECK_THROWS_WITH(own.open(), ContainsSubstring("in/1/ is still in use"));
  first->write(changes{{"a", "1"}}, "one");
  first.reset();
  CHECK(own.open()->get("a") == "1");
}

TEST_CASE("a process takes the next RocksDB directory if another has the first") {
  const disk own;
  own.open()->write({}, "one");
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> other{std::fopen((own.root / "v1/g/0.lock").c_str(), "ae"),
                                                        std::fclose};
  REQUIRE(flock(fileno(other.get()), LOCK_EX | LOCK_NB) == 0);
  CHECK(own.open()->checkpoint().empty());
  other.reset();
  CHECK(own.open()->checkpoint() == "one");
}

TEST_CASE("a crash takes RocksDB's unflushed writes together with their checkpoint") {
  disk own;
  own.open()->write(changes{{"a", "1"}}, "one");
  auto store = own.open();
  store->write(changes{{"a", "2"}}, "two");
  const disk after_crash;
  fs::copy(own.root, after_crash.root, fs::copy_options::recursive);
  CHECK(after_crash.open()->checkpoint() == "one");
  CHECK(after_crash.open()->get("a") == "1");

  disk eager;
  eager.tuning.flush_interval = 0ms;
  store = eager.open();
  store->write(changes{{"a", "1"}}, "one");
  CHECK(eventually([&] { return !files_like(eager.root, ".sst").empty(); }));
  store.reset();
}

TEST_CASE("RocksDB's partitions keep every write while their caches overflow") {
  disk own;
  own.tuning.memory = std::size_t{4} << 20U;
  std::array stores{own.open(0), own.open(1)};
  std::array<std::map<std::string, std::optional<std::string>>, 2> expected;
  for (std::size_t round = 0; round < 60; ++round) {
    changes step;
    for (std::size_t index = 0; index < 500; ++index) {
      const std::size_t key = (round * 379 + index * 7) % 9'000;
      step.push_back({fmt::format("k{}", key), fmt::format("{:>200}", round)});
      if ((key + round) % 5 == 0) step.back().value.reset();
      expected.at(round % 2)[step.back().key] = step.back().value;
    }
    stores.at(round % 2)->write(step, std::to_string(round));
  }
  for (const bool reopens : {false, true}) {
    for (std::size_t partition = 0; partition < 2; ++partition) {
      std::unique_ptr<state_store>& store = stores.at(partition);
      if (reopens) store.reset();
      if (reopens) store = own.open(static_cast<std::int32_t>(partition));
      CHECK(store->checkpoint() == std::to_string(58 + partition));
      CHECK(std::ranges::all_of(expected.at(partition),
                                [&](const auto& each) { return store->get(each.first) == each.second; }));
    }
  }
}

TEST_CASE("a RocksDB that is corrupt or incomplete starts empty") {
  const disk own;
  own.open()->write(changes{{"a", "1"}}, "one");
  const std::string file = GENERATE("CURRENT", "MANIFEST", ".sst");
  const bool removed = GENERATE(false, true);
  CAPTURE(file, removed);
  if (removed) {
    REQUIRE(fs::remove(files_like(own.root, file).at(0)));
  } else {
    spoil(own.root, file);
  }
  // A damaged block shows only when it is read.
  if (file == ".sst" && !removed) CHECK_THROWS_WITH(own.open()->checkpoint(), ContainsSubstring("it is wiped"));
  CHECK(own.open()->checkpoint().empty());
  CHECK_FALSE(own.open()->get("a"));
  own.open()->write(changes{{"b", "2"}}, "two");
  CHECK(own.open()->get("b") == "2");
}

TEST_CASE("counts stay exact when RocksDB's directory is deleted under a running member") {
  disk own;
  own.tuning.flush_interval = 0ms;
  testing::harness app;
  app.use_transactions();
  app.route("in", &count, {.retry = {.attempts = 1}, .state = rocksdb::state(own.root, own.tuning)});
  std::size_t clicks = 0;
  const auto click = [&] {
    app.produce("in", "ada", "click");
    ++clicks;
    REQUIRE(app.settle());
  };
  click();
  const disk gone;
  fs::rename(own.root, gone.root);
  REQUIRE(eventually([&] {
    click();
    return fs::exists(own.root);
  }));
  click();
  CHECK(app.records("in-out").size() == clicks);
  CHECK(app.records("in-out").back().value == std::to_string(clicks));
}

TEST_CASE("mistakes in RocksDB's options and directory are named") {
  CHECK_THROWS_WITH(rocksdb::state("", {.memory = 1, .flush_interval = -1ms}), ContainsSubstring("the path is empty") &&
                                                                                   ContainsSubstring("memory") &&
                                                                                   ContainsSubstring("flush_interval"));
  const disk own;
  std::ofstream{own.root} << "a file";
  CHECK_THROWS_WITH(own.open(), ContainsSubstring(own.root.string()));
}

TEST_CASE("version 1 of a RocksDB directory is read") {
  const disk own;
  fs::copy(source_dir() / "tests/stores/formats/rocksdb-1", own.root, fs::copy_options::recursive);
  const auto store = own.open(3, "shop:1");
  CHECK(store->checkpoint() == "saved");
  CHECK(store->get({"1\0\0\0\3bobcount", 13}) == "41");
}

TEST_CASE("a new owner restores RocksDB from the changelog, and one that returns reads only what it missed") {
  const disk first;
  const disk second;
  counting test;
  CHECK(test.run(first, "abcd") == "a1 b1 c1 d1");
  CHECK(test.run(second, "aB") == "a2");
  CHECK(test.log.count("restored 4 changes") == 1);
  CHECK(test.run(first, "abc") == "a3 b1 c2");
  CHECK(test.log.count("restored 2 changes") == 1);
}

TEST_CASE("a RocksDB that is corrupt or wiped is restored from the changelog") {
  const disk own;
  counting test;
  CHECK(test.run(own, "aab") == "a1 a2 b1");
  spoil(own.root, ".sst");
  CHECK(test.run(own, "aB") == "a3");
  fs::remove_all(own.root);
  CHECK(test.run(own, "ab") == "a4 b1");
}

}  // namespace troupe::test

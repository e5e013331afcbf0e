// The command line and the environment, and which source wins.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "config/command_line.hpp"
#include "config/environment.hpp"
#include "config/options.hpp"
#include "config/resolve.hpp"
#include "support/catch.hpp"

namespace troupe::config {
namespace {

using Catch::Matchers::ContainsSubstring;

command_line typed(std::vector<const char*> words, const std::vector<flag>& own_flags = {}) {
  words.insert(words.begin(), "/usr/bin/shop");
  return read_command_line(words, own_flags);
}

std::string listed(const reading& read) {
  std::string all;
  for (const auto& each : read.entries) all += fmt::format("[{} {}={}]", each.origin, each.key, each.value);
  return all;
}

TEST_CASE("flags override the environment, which overrides the file, under any alias") {
  const auto file = std::filesystem::temp_directory_path() / fmt::format("troupe-{}.properties", getpid());
  std::ofstream{file} << "bootstrap.servers=127.0.0.1:1\ngroup.id=file\nclient.id=file\nfetch.wait.max.ms=1\n"
                         "max.poll.records=1\nenable.auto.commit=true\n";
  const std::vector<std::pair<const char*, const char*>> variables{{"TROUPE_METADATA_BROKER_LIST", "127.0.0.1:2"},
                                                                   {"TROUPE_GROUP_ID", "environment"},
                                                                   {"TROUPE_FETCH_MAX_WAIT_MS", "2"}};
  const std::vector<const char*> words{
      "shop", "-b",        "127.0.0.1:3", "-X", "troupe.largest.handoff=3", "-X", "enable.auto.commit=false",
      "-F",   file.c_str()};

  // NOLINTBEGIN(concurrency-mt-unsafe): no other thread runs.
  for (const auto& [name, value] : variables) setenv(name, value, 1);
  const auto result = resolve(settings::from_args(static_cast<int>(words.size()), words.data()));
  for (const auto& [name, value] : variables) unsetenv(name);
  // NOLINTEND(concurrency-mt-unsafe)
  std::filesystem::remove(file);

  CAPTURE(result.problems);
  CHECK(result.problems.empty());
  CHECK(result.consumer.at("client.id") == "file");
  CHECK(result.consumer.at("group.id") == "environment");
  CHECK(result.consumer.at("fetch.wait.max.ms") == "2");
  CHECK(result.consumer.at("bootstrap.servers") == "127.0.0.1:3");
  CHECK_FALSE(result.consumer.contains("metadata.broker.list"));
  CHECK(result.tuning.largest_handoff == 3);
}

TEST_CASE("a default from code yields to every other value, under any alias") {
  settings given;
  given.set("metadata.broker.list", "127.0.0.1:1").set_default("bootstrap.servers", "127.0.0.1:2");
  given.set_default("group.id", "first").set_default("group.id", "second");
  const auto result = resolve(given);
  CHECK(result.consumer.at("bootstrap.servers") == "127.0.0.1:1");
  CHECK(result.consumer.at("group.id") == "first");
}

TEST_CASE("flags keep the order in which they were typed") {
  const auto line =
      typed({"-X", "a=b=c", "-b", "[::1]", "-F", "one", "-Gshop", "-X", "d=", "--group", "x", "-F", "two"});
  CHECK_FALSE(line.exit_status);
  CHECK(listed(line.flags) == "[-X a=b=c][-b bootstrap.servers=[::1]][-G group.id=shop][-X d=][-G group.id=x]");
  CHECK(line.files == std::vector<std::string>{"one", "two"});
}

TEST_CASE("the application's own flags get their values and keep their defaults") {
  std::string archive = "kept";
  int workers = 1;
  std::int64_t most = 0;
  double share = 0;
  bool dry = false;
  std::vector<std::string> topics;
  const auto line = typed({"-w", "2", "-w", "8", "--most=5000000000", "--share", "0.5", "--dry", "-t", "a", "-t", "b"},
                          {{"--archive", &archive},
                           {"-w,--workers", &workers},
                           {"--most", &most},
                           {"--share", &share},
                           {"--dry", &dry},
                           {"-t", &topics}});
  CHECK_FALSE(line.exit_status);
  CHECK(fmt::format("{} {} {} {} {} {}", archive, workers, most, share, dry, fmt::join(topics, "+")) ==
        "kept 8 5000000000 0.5 true a+b");
}

TEST_CASE("help exits with 0 and lists every flag and setting, but no secret default") {
  std::string archive = "out.jsonl";
  std::string password = "hush";
  const auto line = typed({"--help"}, {{"--archive", &archive, "Where invoices go"}, {"--db-password", &password}});
  CHECK(line.exit_status == 0);
  for (const char* part : {"shop", "--brokers", "-F FILE", "out.jsonl", "Where invoices go", "--db-password"}) {
    CHECK_THAT(line.exit_message, ContainsSubstring(part));
  }
  for (const auto& each : options()) CHECK_THAT(line.exit_message, ContainsSubstring(std::string{each.name}));
  CHECK_THAT(line.exit_message, !ContainsSubstring("hush"));
}

TEST_CASE("an unparsable command line exits with 2 and quotes no stray word") {
  int workers = 1;
  const auto words = GENERATE(std::vector<const char*>{"-b"}, std::vector<const char*>{"--workers", "many"},
                              std::vector<const char*>{"--pasword=hush"},
                              std::vector<const char*>{"-X", "sasl.password=very", "hush"});
  const auto line = typed(words, {{"--workers", &workers}});
  CHECK(line.exit_status == 2);
  CHECK_THAT(line.exit_message, ContainsSubstring("shop --help") && !ContainsSubstring("hush"));
}

TEST_CASE("a property with no value and a clashing flag are reported later, with the other mistakes") {
  int batch = 0;
  const auto line = typed({"-X", "group.id", "-X", "hush"}, {{"-b", &batch}, {"--null", static_cast<int*>(nullptr)}});
  CHECK_FALSE(line.exit_status);
  REQUIRE(line.flags.problems.size() == 4);
  CHECK_THAT(line.flags.problems[0], ContainsSubstring("the flag -b"));
  CHECK_THAT(line.flags.problems[1], ContainsSubstring("the flag --null"));
  CHECK(line.flags.problems[2] == "-X: group.id: no value; write -X key=value");
  CHECK_THAT(line.flags.problems[3], !ContainsSubstring("hush"));
}

TEST_CASE("an environment variable sets the key of its name") {
  const auto read =
      read_environment({"HOME=/", "TROUPE_LOG_LEVEL=warn", "TROUPE_CLIENT_ID=", "TROUPE_SSL_PROTOCOL=a=b"});
  CHECK(listed(read) == "[TROUPE_LOG_LEVEL troupe.log.level=warn][TROUPE_SSL_PROTOCOL ssl.protocol=a=b]");
  CHECK(read.problems.empty());
}

TEST_CASE("a misspelt variable is a mistake, and one that Kubernetes adds is not") {
  const auto read = read_environment({"TROUPE_GRUOP_ID=shop", "TROUPE_SASL_PASWORD=hush", "TROUPE_SERVICE_PORT=80"});
  CHECK(read.problems ==
        std::vector<std::string>{
            "environment: TROUPE_GRUOP_ID=shop: unknown setting; did you mean TROUPE_GROUP_ID?",
            "environment: TROUPE_SASL_PASWORD=[hidden]: unknown setting; did you mean TROUPE_SASL_PASSWORD?"});
  CHECK(read.notes == std::vector<std::string>{"environment: TROUPE_SERVICE_PORT is ignored: it names no setting"});
}

TEST_CASE("a settings error has one mistake on each line") {
  const settings_error error{{"one", "two"}};
  CHECK(std::string{error.what()} == "one\ntwo");
  CHECK(error.problems().size() == 2);
}

}  // namespace
}  // namespace troupe::config

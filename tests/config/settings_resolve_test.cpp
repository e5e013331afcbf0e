// Defaults, owned properties and checks.
#include <spdlog/logger.h>

#include <chrono>
#include <fstream>
#include <sstream>

#include "config/names.hpp"
#include "config/options.hpp"
#include "config/policy.hpp"
#include "config/settings_fixture.hpp"
#include "support/paths.hpp"

namespace troupe::config {
namespace {

using namespace std::chrono_literals;

void check_librdkafka_is_content(const resolved& result) {
  for (const auto& trial : {kafka::try_client(kafka::property_scope::consumer, result.consumer),
                            kafka::try_client(kafka::property_scope::producer, result.producer)}) {
    CAPTURE(trial.refusal.value_or(""), trial.warnings);
    CHECK((!trial.refusal && trial.warnings.empty()));
  }
}

TEST_CASE("brokers and a group are enough, and the rest has Troupe's defaults") {
  auto result = accepted("");
  CHECK(result.consumer == kafka::properties{{"auto.offset.reset", "earliest"},
                                             {"bootstrap.servers", "127.0.0.1:1"},
                                             {"check.crcs", "true"},
                                             {"enable.auto.commit", "false"},
                                             {"enable.auto.offset.store", "false"},
                                             {"enable.partition.eof", "true"},
                                             {"fetch.max.bytes", "4194304"},
                                             {"fetch.queue.backoff.ms", "2"},
                                             {"fetch.wait.max.ms", "50"},
                                             {"group.id", "shop"},
                                             {"heartbeat.interval.ms", "3000"},
                                             {"isolation.level", "read_committed"},
                                             {"max.partition.fetch.bytes", "524288"},
                                             {"partition.assignment.strategy", "cooperative-sticky"},
                                             {"queued.max.messages.kbytes", "768"},
                                             {"queued.min.messages", "6000"},
                                             {"session.timeout.ms", "30000"},
                                             {"topic.metadata.propagation.max.ms", "5000"},
                                             {"topic.metadata.refresh.interval.ms", "10000"}});
  CHECK(result.producer == kafka::properties{{"acks", "all"},
                                             {"bootstrap.servers", "127.0.0.1:1"},
                                             {"enable.idempotence", "true"},
                                             {"message.max.bytes", "1048588"},
                                             {"message.timeout.ms", "0"},
                                             {"partitioner", "murmur2_random"},
                                             {"queue.buffering.max.kbytes", "2147483647"},
                                             {"queue.buffering.max.messages", "2147483647"},
                                             {"topic.metadata.propagation.max.ms", "5000"},
                                             {"topic.metadata.refresh.interval.ms", "10000"}});
  CHECK(result.tuning.drain_timeout == core::tuning{}.drain_timeout);
  CHECK(result.notes.empty());
}

TEST_CASE("missing brokers and a missing group are both reported, with their flags") {
  const auto result = resolve(settings{});
  CHECK_THAT(joined(result.problems), ContainsSubstring("-b HOST:PORT") && ContainsSubstring("-G GROUP"));
  CHECK(result.logger != nullptr);
}

TEST_CASE("each client gets only its own properties, and librdkafka warns about neither") {
  const auto result = accepted(
      "linger.ms=2.5\ncompression.codec=LZ4\ncheck.crcs=yes\nclient.id=a\nretry.backoff.ms=50\nrequest.timeout.ms="
      "9000\n"
      "client.software.name=shop\nfetch.max.bytes=2000\nmessage.max.bytes=5000000\nqueuing.strategy=fifo");
  CHECK(result.producer.at("linger.ms") == "2.5");
  CHECK(result.producer.at("compression.type") == "lz4");
  CHECK(result.producer.at("client.software.name") == "shop");
  CHECK(result.consumer.at("check.crcs") == "true");
  CHECK(result.consumer.at("client.id") == result.producer.at("client.id"));
  CHECK(result.producer.at("message.max.bytes") == "5000000");
  CHECK(result.tuning.largest_output == 5'000'000);
  check_librdkafka_is_content(result);
  CHECK_FALSE(kafka::try_client(kafka::property_scope::consumer, {{"linger.ms", "1"}}).warnings.empty());
}

TEST_CASE("every number and switch of librdkafka passes through, unless Troupe owns it") {
  for (const auto& [name, info] : kafka::documented_properties()) {
    if (info.type == kafka::property_type::text || info.type == kafka::property_type::choice) continue;
    const auto result = from_file(name + "=" + info.fallback);
    const auto said = joined(result.problems);
    CAPTURE(name, said);
    CHECK((said.empty() || said.find("Troupe owns") != std::string::npos || name.starts_with("max.in.flight")));
  }
}

TEST_CASE("every alias in librdkafka shares one key with its property") {
  REQUIRE(kafka::documented_properties().at("acks").alias_of == "request.required.acks");
  for (const auto& [name, info] : kafka::documented_properties()) {
    if (!info.alias_of.empty()) CHECK(canonical_name(name) == canonical_name(info.alias_of));
  }
}

TEST_CASE("an override of what Troupe owns is refused under the name that was written") {
  const std::string line = GENERATE("enable.auto.commit=true", "auto.commit.enable=1", "enable.auto.offset.store=true",
                                    "acks=1", "topic.request.required.acks=0", "topic.topic.acks=1",
                                    "enable.partition.eof=false", "transactional.id=a", "enable.idempotence=false",
                                    "delivery.timeout.ms=120000", "delivery.report.only.error=true");
  CHECK_THAT(mistake_in(line), ContainsSubstring("a.properties:1: " + line + ": Troupe owns this setting, because"));
}

TEST_CASE("the value that Troupe owns may be repeated in any spelling") {
  const auto result = accepted("enable.auto.commit=FALSE\nacks=-1\nenable.idempotence=1\ntransactional.id=");
  CHECK(result.producer == accepted("").producer);
  CHECK(result.consumer == accepted("").consumer);
}

TEST_CASE("transactions shorten the commit interval, and read only what is committed") {
  const auto result = accepted("troupe.transactions=true");
  CHECK(result.tuning.transactions);
  CHECK(result.tuning.commit_interval == 100ms);
  CHECK(result.producer.at("transaction.timeout.ms") == "10000");
  CHECK(accepted("troupe.transactions=true\ntroupe.commit.interval.ms=700").tuning.commit_interval == 700ms);
  CHECK(accepted("troupe.transactions=TRUE").tuning.transactions);
  CHECK_FALSE(accepted("troupe.transactions=false").tuning.transactions);
  CHECK_THAT(mistake_in("troupe.transactions=yes"), ContainsSubstring("use one of true, false"));
  CHECK_THAT(mistake_in("troupe.transactions=true\nisolation.level=read_uncommitted"),
             ContainsSubstring("isolation.level=read_uncommitted") && ContainsSubstring("with transactions"));
}

TEST_CASE("all mistakes are reported together, in the order of their lines") {
  const auto problems =
      from_file("ssl.truststore.location=trust.jks\nacks=1\nheartbeet.interval.ms=900\ntroupe.lease.ms=0").problems;
  REQUIRE(problems.size() == 4);
  CHECK_THAT(problems[0], ContainsSubstring(":1: ssl.truststore.location=trust.jks"));
  CHECK_THAT(problems[1], ContainsSubstring(":2: acks=1"));
  CHECK(problems[2] ==
        "a.properties:3: heartbeet.interval.ms=900: unknown setting; did you mean heartbeat.interval.ms?");
  CHECK_THAT(problems[3], ContainsSubstring(":4: troupe.lease.ms=0: use a whole number from 100 to"));
}

TEST_CASE("an unknown key gets the name that was meant") {
  CHECK(suggestion_for("GROUP_ID") == "group.id");
  CHECK(suggestion_for("session.timeout") == "session.timeout.ms");
  CHECK(suggestion_for("budget.bytes") == "troupe.budget.bytes");
  CHECK(suggestion_for("spring.kafka.consumer.max-poll-records") == "max.poll.records");
  CHECK(suggestion_for("colour") == std::nullopt);
}

TEST_CASE("a value that librdkafka would misread is refused with what is allowed") {
  const std::string value = GENERATE("30s", "30,000", "30 000", "3e4", "0x7530", "4294997296", "0", "");
  CHECK_THAT(mistake_in("session.timeout.ms=" + value), ContainsSubstring("a whole number from 1 to 3600000"));
}

TEST_CASE("a wrong word is refused with the right ones") {
  CHECK_THAT(mistake_in("auto.offset.reset=oldest"), ContainsSubstring("earliest"));
  CHECK_THAT(mistake_in("check.crcs=maybe"), ContainsSubstring("true or false"));
  CHECK_THAT(mistake_in("partitioner=crc"), ContainsSubstring("murmur2_random"));
  CHECK_THAT(mistake_in("troupe.log.level=loud"), ContainsSubstring("debug, info"));
  CHECK_THAT(mistake_in("bootstrap.servers=a:9092;b:9092"), ContainsSubstring("commas"));
  CHECK_THAT(mistake_in("bootstrap.servers=a:90920"), ContainsSubstring("host:port"));
  CHECK_THAT(mistake_in("client.id=a\\u0000b"), ContainsSubstring("NUL"));
  CHECK_THAT(mistake_in("max.in.flight=6"), ContainsSubstring("5 or less"));
}

TEST_CASE("a comment or quotes are no part of a number or a word, but stay in free text with a note") {
  const auto result = accepted(
      "session.timeout.ms=010000 # ten seconds\nauto.offset.reset='Latest'\ngroup.id=shop # live\nclient.id=\"a\"\n"
      "bootstrap.servers=a:1, [::1]:2, # two");
  CHECK(result.consumer.at("session.timeout.ms") == "10000");
  CHECK(result.consumer.at("auto.offset.reset") == "latest");
  CHECK(result.consumer.at("bootstrap.servers") == "a:1,[::1]:2");
  CHECK(result.consumer.at("group.id") == "shop # live");
  CHECK_THAT(joined(result.notes), ContainsSubstring(":3: group.id=shop # live") && ContainsSubstring("the quotes"));
}

TEST_CASE("control characters in a message are escaped") {
  CHECK_THAT(mistake_in(R"(linger.ms=1\n\u001b[2J)"), ContainsSubstring(R"(linger.ms=1\n\x1b[2J)"));
  CHECK_THAT(mistake_in(R"(linger\r.ms=1)"), ContainsSubstring(R"(linger\r.ms=1)"));
}

TEST_CASE("values that contradict each other are reported with both, and the way out") {
  CHECK(
      mistake_in("troupe.drain.timeout.ms=26000") ==
      "(a.properties:1: troupe.drain.timeout.ms=26000) must be below (default: troupe.shutdown.timeout.ms=25000), or a "
      "shutdown can end before its last commit; lower the first or raise the second");
  CHECK_THAT(mistake_in("heartbeat.interval.ms=30000"), ContainsSubstring("session.timeout.ms=30000"));
  CHECK_THAT(mistake_in("session.timeout.ms=300001"), ContainsSubstring("max.poll.interval.ms=300000"));
  CHECK_THAT(mistake_in("troupe.commit.interval.ms=30000"), ContainsSubstring("troupe.lease.ms=30000"));
  CHECK_THAT(mistake_in("reconnect.backoff.ms=20000"), ContainsSubstring("reconnect.backoff.max.ms=10000"));
  CHECK_THAT(mistake_in("receive.message.max.bytes=4194304"), ContainsSubstring("at least 512 below"));
}

TEST_CASE("defaults follow the settings that they depend on") {
  const auto result =
      accepted("session.timeout.ms=3000\ntroupe.shutdown.timeout.ms=4000\nmax.partition.fetch.bytes=200000000");
  CHECK(result.tuning.lease == 3s);
  CHECK(result.tuning.drain_timeout == 2s);
  CHECK(result.consumer.at("heartbeat.interval.ms") == "1000");
  CHECK(result.consumer.at("fetch.max.bytes") == "200000000");
  check_librdkafka_is_content(result);
}

TEST_CASE("each of Troupe's own settings reaches its field") {
  const auto result = accepted(
      "troupe.budget.records=1\ntroupe.budget.bytes=5000000000\ntroupe.largest.handoff=3\ntroupe.largest.output=4000\n"
      "troupe.most.abandoned.threads=5\ntroupe.commit.interval.ms=6\ntroupe.drain.timeout.ms=7\n"
      "troupe.shutdown.timeout.ms=800\ntroupe.lease.ms=90000\ntroupe.log.level=WARNING");
  const auto& got = result.tuning;
  CHECK(fmt::format("{} {} {} {} {} {} {} {} {}", got.budget_records, got.budget_bytes, got.largest_handoff,
                    got.largest_output, got.most_abandoned_threads, got.commit_interval.count(),
                    got.drain_timeout.count(), got.shutdown_timeout.count(),
                    got.lease.count()) == "1 5000000000 3 4000 5 6 7 800 90000");
  CHECK(result.logger->level() == spdlog::level::warn);
  CHECK_THAT(joined(result.warnings), ContainsSubstring("troupe.lease.ms=90000) is above"));
}

TEST_CASE("the application's logger is used as it is") {
  const auto own = std::make_shared<spdlog::logger>("shop");
  const auto result = resolve(settings{}.log_to(own).set("troupe.log.level", "off"));
  CHECK(result.logger == own);
  CHECK(own->level() == spdlog::level::info);
  CHECK_THAT(joined(result.notes), ContainsSubstring("troupe.log.level is ignored"));
}

TEST_CASE("asking librdkafka to debug makes its messages visible") {
  CHECK(accepted("debug=cgrp,fetch").logger->level() == spdlog::level::debug);
}

TEST_CASE("the consumer protocol gets none of the classic protocol's settings") {
  const auto result = accepted("group.protocol=CONSUMER");
  CHECK(result.consumer.at("group.protocol") == "consumer");
  CHECK_FALSE(result.consumer.contains("session.timeout.ms"));
  check_librdkafka_is_content(result);
  CHECK_THAT(mistake_in("group.protocol=consumer\nsession.timeout.ms=9000"),
             ContainsSubstring("session.timeout.ms=9000") && ContainsSubstring("group.protocol=classic"));
}

TEST_CASE("the manual lists the settings as they are") {
  std::ostringstream manual;
  manual << std::ifstream{test::source_dir() / "docs/reference/settings.md"}.rdbuf();
  const auto check_listed = [&](const std::string& text) {
    INFO("docs/reference/settings.md must contain:\n" << text);
    CHECK(manual.str().find(text) != std::string::npos);
  };
  check_listed("\n\n" + options_as_markdown() + "\n");
  for (const auto& presets : {owned_properties(), default_properties()}) {
    for (const auto& [key, value, reason] : presets) {
      check_listed(fmt::format("| `{}` | {} | {} |\n", key, value.empty() ? "unset" : value, reason));
    }
  }
}

}  // namespace
}  // namespace troupe::config

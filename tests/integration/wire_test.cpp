// Encrypted, authenticated and compressed traffic, on Apache Kafka.
#include <fmt/format.h>

#include <algorithm>
#include <mutex>

#include "kafka/client/property_check.hpp"
#include "support/catch.hpp"
#include "support/records.hpp"
#include "support/scene.hpp"

namespace troupe::test {
namespace {

using strings = std::vector<std::string>;

settings over_tls(const scene& test) {
  settings config = test.member(kafka_tls_bootstrap());
  config.set("security.protocol", "SASL_SSL").set("ssl.ca.location", kafka_certificate());
  return config.set("sasl.mechanism", "SCRAM-SHA-512")
      .set("sasl.username", "member")
      .set("sasl.password", "member-secret");
}

strings values_in(scene& test, const std::string& topic) {
  strings values;
  test.cluster.for_each_record(topic, [&](const kafka::stored_record& each) { values.push_back(*each.value); });
  return values;
}

// With `debug=fetch`, librdkafka ends a line about each fetch with the codec that it found in the batches.
strings fetches_from(const scene& test, const std::string& topic) {
  strings lines = test.log.lines();
  std::erase_if(lines, [&](const std::string& line) {
    return line.find("Enqueue") == std::string::npos || line.find(" on " + topic + " [") == std::string::npos;
  });
  return lines;
}

}  // namespace

TEST_CASE("records are consumed, emitted and dead-lettered with SCRAM over TLS") {
  const std::string mechanism = GENERATE("SCRAM-SHA-256", "SCRAM-SHA-512");
  CAPTURE(mechanism);
  scene test;
  const std::string out = test.name + "-out";
  test.cluster.create_topic(out);
  test.produce(3, 1, [](int number) { return std::to_string(number); });
  consumer app{over_tls(test).set("sasl.mechanism", mechanism)};
  app.route(test.name, [&](const record& r, context& ctx) {
    ctx.emit(out, r.key(), r.value());
    return r.value() == "1" ? reject("odd") : done;
  });
  app.start();
  REQUIRE(test.log.shows("assigned"));
  REQUIRE(test.catches_up());
  CHECK(values_in(test, out) == strings{"0", "2"});
  CHECK(values_in(test, test.dead_letters) == strings{"1"});
}

TEST_CASE("a wrong SCRAM password is named as the cause, and is not logged") {
  scene test;
  consumer app{over_tls(test).set("sasl.password", "hunter2-wrong")};
  app.route(test.name, ignore);
  app.start();
  REQUIRE(test.log.shows("the login failed: check sasl.mechanism, sasl.username and sasl.password"));
  CHECK(test.log.count("hunter2") == 0);
  CHECK(test.log.count("the TLS handshake failed") == 0);
}

TEST_CASE("a broker's certificate that is not trusted is named as the cause") {
  scene test;
  consumer app{over_tls(test).set("ssl.ca.location", "")};
  app.route(test.name, ignore);
  app.start();
  REQUIRE(test.log.shows("the TLS handshake failed: check security.protocol, ssl.ca.location"));
  CHECK(test.log.count("certificate verify failed") > 0);
  CHECK(test.log.count("the login failed") == 0);
}

// The broker compresses the input with Java's codec. It keeps the output as Troupe's producer compressed it.
TEST_CASE("compressed topics are read and written") {
  const std::string codec = GENERATE("gzip", "snappy", "lz4", "zstd");
  CAPTURE(codec);
  scene test{1, {{"compression.type", codec}}};
  const std::string out = test.name + "-out";
  test.cluster.create_topic(out, 1, {{"compression.type", "producer"}});
  strings written;
  test.produce(500, 1, [&](int number) { return written.emplace_back(fmt::format("{:.>1000}", number)); });

  std::mutex mutex;
  strings read;
  consumer app{test.member().set("compression.type", codec).set("debug", "fetch")};
  app.route(test.name, [&](const record& r, context& ctx) { ctx.emit(out, r.key(), r.value()); });
  app.route(out, [&](const record& r) {
    const std::lock_guard lock{mutex};
    read.emplace_back(r.value());
  });
  app.start();
  REQUIRE(eventually([&] {
    const std::lock_guard lock{mutex};
    return read.size() >= written.size();
  }));
  app.stop();
  REQUIRE(app.wait() == 0);
  CHECK((read == written));

  for (const std::string& topic : {test.name, out}) {
    const strings fetches = fetches_from(test, topic);
    CAPTURE(topic, fetches);
    CHECK_FALSE(fetches.empty());
    CHECK(std::ranges::all_of(fetches, [&](const std::string& line) { return line.ends_with(codec + ")"); }));
  }
}

}  // namespace troupe::test

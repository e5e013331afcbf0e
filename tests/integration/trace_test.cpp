// JSON logs and traces of a real consumer.
#include <nlohmann/json.hpp>

#include "support/catch.hpp"
#include "support/scene.hpp"

namespace troupe::test {
namespace {

constexpr const char* trace_id = "4bf92f3577b34da6a3ce929d0e0e4736";
constexpr const char* records_parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01";
constexpr const char* spans_parent = "00-4bf92f3577b34da6a3ce929d0e0e4736-1111111111111111-01";

struct faulty_span final : attempt_span {
  [[nodiscard]] trace_context trace() const override { return {spans_parent}; }
  void end(const attempt_end& /*how*/) override { throw std::runtime_error{"no exporter"}; }
};

// Every line must parse.
nlohmann::json line_with(const log_capture& log, const std::string& text) {
  nlohmann::json found;
  for (const std::string& line : log.lines()) {
    const auto object = nlohmann::json::parse(line);
    if (object.at("message").get<std::string>().find(text) != std::string::npos) found = object;
  }
  CAPTURE(text, log.lines());
  REQUIRE(found.is_object());
  return found;
}

}  // namespace

TEST_CASE("a record's trace is in its JSON log lines, its outputs and its dead letter") {
  scene test;
  const std::string out = test.name + "-out";
  test.cluster.create_topic(out, 1);
  const std::vector<header> traced{{"traceparent", records_parent}};
  test.cluster.produce(std::vector<output>{{test.name, "a", "good", traced}, {test.name, "b", "bad", traced}});

  consumer app{test.member().set("troupe.log.format", "json").set("troupe.http.token", "sixteen-or-more-letters")};
  const auto handle = [&](const record& given, context& ctx) {
    if (given.value() == "bad") return reject("\xff\n\"sixteen-or-more-letters\"");
    ctx.log(log_level::info, "billed");
    ctx.emit(out, given.key(), given.value());
    return done;
  };
  app.route(test.name, handle, {.observer = [](const attempt_start&) { return std::make_unique<faulty_span>(); }});
  app.start();
  REQUIRE(test.catches_up());
  app.stop();
  REQUIRE(app.wait() == 0);

  CHECK(test.cluster.read_topic(out).at(0).headers == std::vector<header>{{"traceparent", spans_parent}});
  CHECK(test.cluster.read_topic(test.dead_letters).at(0).headers.at(0) == traced.at(0));
  const auto own = line_with(test.log, "billed");
  CHECK((own.at("topic") == test.name && own.at("partition") == 0 && own.at("offset") == 0));
  CHECK((own.at("trace_id") == trace_id && own.at("span_id") == "1111111111111111"));
  const auto failure = line_with(test.log, R"(\xff\n"[hidden]")");
  CHECK((failure.at("offset") == 1 && failure.at("trace_id") == trace_id && failure.at("level") == "warning"));
  CHECK(test.log.count("the observer threw") == 1);
}

TEST_CASE("a mistake in the settings is logged as JSON") {
  const log_capture log;
  consumer app{log.member_of("shop", kafka_bootstrap()).set("troupe.log.format", "json").set("linger.ms", "5s")};
  app.route("orders", [](const record&) {});
  CHECK(app.run() == 2);
  CHECK(line_with(log, "linger.ms=5s").at("level") == "error");
}

}  // namespace troupe::test

// What the journal writes, and the trace headers that it reads.
#include <rapidcheck.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/ostream_sink.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "core/formats/trace_context.hpp"
#include "observe/log/log_layout.hpp"
#include "observe/log/log_writer.hpp"
#include "support/check_property.hpp"

namespace troupe {
namespace {

using namespace std::chrono_literals;
using core::log_format;

// The example of the W3C's specification.
std::string parent() { return "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"; }

std::string written(log_format format, const std::vector<core::log_line>& lines) {
  std::ostringstream out;
  const auto logger = std::make_shared<spdlog::logger>("", std::make_shared<spdlog::sinks::ostream_sink_mt>(out));
  logger->set_pattern("%v");
  observe::log_writer log{logger, {"hunter\"2"}, format};
  for (const core::log_line& each : lines) log.write_and_wait(each);
  log.flush(std::chrono::steady_clock::now() + 1min);
  return out.str();
}

core::log_line about(const std::string& topic, const std::string& traceparent, const std::string& text) {
  return {.level = log_level::warning, .text = text, .about = core::record_tag{{topic, 3}, 17, traceparent}};
}

TEST_CASE("a JSON line has the time in UTC, and the record and its trace if there are any") {
  const std::chrono::system_clock::time_point time{1'700'000'000'007ms};
  const std::string start = R"({"time":"2023-11-14T22:13:20.007Z","level":"warning","message":"a \"b\"")";
  const std::string place = R"(,"topic":"orders","partition":3,"offset":17)";
  CHECK(observe::lay_out({log_level::warning, "a \"b\""}, log_format::json, time) == start + "}");
  CHECK(observe::lay_out(about("orders", "junk", "a \"b\""), log_format::json, time) == start + place + "}");
  CHECK(observe::lay_out(about("orders", parent(), "a \"b\""), log_format::json, time) ==
        start + place + R"(,"trace_id":"4bf92f3577b34da6a3ce929d0e0e4736","span_id":"00f067aa0ba902b7"})");
}

TEST_CASE("a text line ends with its trace's id only if that is valid") {
  CHECK(written(log_format::text, {about("in", parent(), "one"), about("in", parent() + "\n", "two")}) ==
        "one trace_id=4bf92f3577b34da6a3ce929d0e0e4736\ntwo\n");
}

TEST_CASE("any bytes make one JSON object on one line, with no secret") {
  test::check_property([](const std::string& topic, const std::string& traceparent, const std::string& text) {
    const std::string line = written(log_format::json, {about(topic, traceparent, "hunter\"2 " + text)});
    RC_ASSERT(std::ranges::count(line, '\n') == 1);
    RC_ASSERT(nlohmann::json::parse(line).at("message").get<std::string>().starts_with("[hidden] "));
  });
}

TEST_CASE("the count of lines that the rate limit left out is JSON too") {
  const core::log_line noisy{log_level::error, "down", "outage"};
  std::istringstream lines{written(log_format::json, {noisy, noisy, noisy})};
  std::vector<std::string> messages;
  for (std::string line; std::getline(lines, line);) messages.push_back(nlohmann::json::parse(line).at("message"));
  CHECK(messages == std::vector<std::string>{"down", "not logged: 2 more about outage"});
}

TEST_CASE("an invalid traceparent is ignored, and its tracestate with it") {
  const auto with = [](std::size_t at, const std::string& part) { return parent().replace(at, part.size(), part); };
  for (const std::string& each : {std::string{}, parent().substr(0, 54), parent() + "-more", " " + parent(),
                                  with(0, "ff"), with(0, "0g"), with(0, "01") + "x", with(2, "_"), with(4, "B"),
                                  with(54, "\xff"), with(3, std::string(32, '0')), with(36, std::string(16, '0'))}) {
    CAPTURE(each);
    const trace_context read = core::checked_trace(each, "a=1");
    CHECK((read.traceparent.empty() && read.tracestate.empty()));
  }
  CHECK(core::checked_trace(with(0, "cc") + "-more", "").traceparent == parent());
}

TEST_CASE("a tracestate is passed on in whole members, and only if it is well formed") {
  const auto kept = [](const std::string& state) { return core::checked_trace(parent(), state).tracestate; };
  CHECK(kept("rojo=00f0 ,,\tcongo@x=t61 r") == "rojo=00f0,congo@x=t61 r");
  for (const char* bad : {"a=1,b", "=1", "a=", "a=1=2", "a=1\n2", "a=\xff"}) CHECK(kept(bad).empty());

  const std::string longest = "a=" + std::string(250, 'x') + ",b=" + std::string(257, 'x');
  CHECK(kept(longest + ",c=1") == longest);
  std::string many = "a=1";
  for (int member = 1; member < 32; ++member) many += ",k" + std::to_string(member) + "=1";
  CHECK(kept(many + ",z=1") == many);
}

}  // namespace
}  // namespace troupe

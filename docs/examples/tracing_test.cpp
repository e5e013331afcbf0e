// The example of logs.md, with a stand-in for a tracing library.
#include <fmt/core.h>

#include <memory>
#include <string>
#include <troupe/testing.hpp>
#include <vector>

#include "support/catch.hpp"

namespace {

// Only the harness's thread uses it. A consumer's tracer must be thread-safe.
struct tracer {
  struct span {
    std::string traceparent;
    std::string description;
  };

  span start(std::string name, const troupe::trace_context& parent) {
    const std::string trace = parent.traceparent.empty() ? std::string(32, '1') : parent.traceparent.substr(3, 32);
    return {fmt::format("00-{}-{:016x}-01", trace, ++started), std::move(name)};
  }
  void finish(const span& ended, std::string_view error) {
    finished.push_back(fmt::format("{} [{}]", ended.description, error));
  }

  int started = 0;
  std::vector<std::string> finished;
};

class process_span final : public troupe::attempt_span {
 public:
  process_span(tracer& spans, const troupe::attempt_start& start)
      : spans_{spans}, span_{spans.start("process " + std::string{start.record.topic()}, start.parent)} {}

  [[nodiscard]] troupe::trace_context trace() const override { return {span_.traceparent}; }
  void end(const troupe::attempt_end& how) override { spans_.finish(span_, how.error_type); }

 private:
  tracer& spans_;
  tracer::span span_;
};

troupe::outcome bill(const troupe::record& order, troupe::context& ctx) {
  ctx.emit("invoices", order.key(), order.value());
  return ctx.attempt() == 1 ? troupe::retry("the tax service is busy") : troupe::done;
}

}  // namespace

TEST_CASE("each attempt has a span, and the invoice names the one that wrote it") {
  tracer spans;
  troupe::testing::harness app;
  const auto traced = [&](const troupe::attempt_start& start) { return std::make_unique<process_span>(spans, start); };
  app.route("orders", bill, {.observer = traced});
  app.produce(
      {.topic = "orders", .headers = {{"traceparent", "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"}}});

  REQUIRE(app.settle());
  CHECK(spans.finished == std::vector<std::string>{"process orders [troupe::retry]", "process orders []"});
  CHECK(app.records("invoices").at(0).headers.at(0).value == "00-4bf92f3577b34da6a3ce929d0e0e4736-0000000000000002-01");
}

#include "core/attempt/attempt_watch.hpp"

#include <fmt/core.h>

#include <utility>

#include "core/formats/trace_context.hpp"

namespace troupe::core {
namespace {

attempt_end describe(const attempt& result) {
  using kind = attempt_end::kind;
  const auto failed = [&](kind what) { return attempt_end{what, result.why.type, result.why.text}; };
  switch (result.what) {
    case verdict::done:
      return {kind::handled, "", ""};
    case verdict::retry:
    case verdict::split:
      return failed(kind::retry);
    case verdict::reject:
      return failed(kind::reject);
    case verdict::unavailable:
      return failed(kind::unavailable);
    case verdict::not_run:
      break;
  }
  if (!result.why.type.empty()) return failed(kind::interrupted);
  return {kind::interrupted, "troupe::interrupted", "it ended with no answer, and uses no attempt"};
}

}  // namespace

attempt_watch::attempt_watch(const call_environment& environment, const record& given, int number, trace_context& trace)
    : environment_{&environment} {
  trace = trace_of(given);
  try {
    span_ = environment.route.options().observer({given, environment.plan->group, number, trace});
    if (!span_) return;
    const trace_context own = span_->trace();
    if (ids_in(own.traceparent)) trace = checked_trace(own.traceparent, own.tracestate);
  } catch (...) {
    report_exception();
  }
}

void attempt_watch::end_span(const attempt& result) {
  try {
    std::exchange(span_, nullptr)->end(describe(result));
  } catch (...) {
    report_exception();
  }
}

void attempt_watch::report_exception() const {
  const std::string& route = environment_->route.name;
  const std::string text = fmt::format("{}: the observer threw {}", route, current_failure().describe());
  environment_->plan->log({log_level::warning, text, "the observer of " + route});
}

}  // namespace troupe::core

// Watching each attempt, which is how a tracer such as OpenTelemetry is attached.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <troupe/detail/pinned.hpp>
#include <troupe/record.hpp>

namespace troupe {

/// A place in a trace, as the two headers of W3C Trace Context.
struct trace_context {
  std::string traceparent{};  ///< Empty if there is no trace.
  std::string tracestate{};   ///< Empty if there is none.
};

/// An attempt that is about to start. Its references are valid only during the observer's call.
struct attempt_start {
  const troupe::record& record;  ///< As the handler sees it, also when it comes from a retry topic.
  std::string_view group;        ///< The consumer group.
  int attempt;                   ///< Which attempt this is, from 1.
  trace_context parent;          ///< What the record's headers say, if that is valid.
};

/// How an attempt went. Its views are valid only during the call of `end`.
struct attempt_end {
  /// The answers of `outcome`, whether returned or thrown. An attempt is `interrupted` if it ends with none: it was
  /// asked to stop, or it escalated.
  enum class kind : std::uint8_t { handled, retry, reject, unavailable, interrupted };

  kind what;                    ///< Which end it is.
  std::string_view error_type;  ///< The exception's class, or such as `troupe::reject`. Empty only for `handled`.
  std::string_view error_text;  ///< The exception's text, or the outcome's reason.
};

/// Stands for one attempt while it runs.
class attempt_span : public detail::pinned {
 public:
  /// Is asked once, at the start. A valid answer replaces the record's trace in the attempt's outputs and log lines.
  [[nodiscard]] virtual trace_context trace() const { return {}; }

  /// Is called once, on the thread that started the attempt. For an async handler that is any thread, and it is not
  /// called if the completion is finished after the consumer has stopped. It must not block.
  virtual void end(const attempt_end& how) = 0;
};

/// Is called before the decoder and the handler, on their thread, so several threads may call it at once. Null leaves
/// the attempt unwatched. What it or its span throws is logged, and changes nothing for the record.
using attempt_observer = std::function<std::unique_ptr<attempt_span>(const attempt_start&)>;

}  // namespace troupe

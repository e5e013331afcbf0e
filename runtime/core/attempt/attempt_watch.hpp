// What a route's observer is told of one attempt.
#pragma once

#include <memory>
#include <troupe/observer.hpp>

#include "core/attempt/call_environment.hpp"

namespace troupe::core {

/// Holds the observer's span, and keeps the observer's exceptions away from the record.
class attempt_watch {
 public:
  /// One that watches nothing.
  attempt_watch() = default;
  /// Tells the route's observer, which must exist. Sets `trace` to the span's, if that is valid, or else the record's.
  attempt_watch(const call_environment& environment, const record& given, int number, trace_context& trace);

  /// Ends the span, unless it has ended.
  void end(const attempt& result) {
    if (span_) end_span(result);
  }

 private:
  void end_span(const attempt& result);
  void report_exception() const;

  const call_environment* environment_ = nullptr;
  std::unique_ptr<attempt_span> span_;
};

}  // namespace troupe::core

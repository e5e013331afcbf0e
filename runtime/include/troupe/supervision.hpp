// What happens when something fails: directives for exceptions, strategies for supervisors.
#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <optional>
#include <vector>

namespace troupe {

/// Waits that double from `first` up to `longest`. Each is shortened by up to a fifth, at random.
struct backoff {
  std::chrono::milliseconds first{100};       ///< The wait after the first failure.
  std::chrono::milliseconds longest{30'000};  ///< No wait is longer.
};

/// What an exception from a handler or a sink means.
enum class directive : std::uint8_t {
  restart,      ///< As `retry`, and the actor is replaced by a new instance. The default.
  retry,        ///< Uses an attempt, unless it may be an outage: see docs/guide/outages.md. The actor goes on.
  dead_letter,  ///< The record is out of attempts at once; the actor goes on.
  wait,         ///< As `unavailable`: uses no attempt; the actor goes on.
  escalate,     ///< The record stays unfinished; the actor's supervisor fails, and its parent decides.
};

/// Maps exceptions to directives. The first match wins, and a base class matches.
class errors {
 public:
  /// These rules, then one that gives `Exception` this directive.
  template <class Exception>
  [[nodiscard]] errors on(directive what) const {
    errors more = *this;
    more.rules_.push_back({&is_a<Exception>, what});
    return more;
  }

  /// The directive of the first rule for `error`, which must not be null.
  [[nodiscard]] std::optional<directive> find(const std::exception_ptr& error) const {
    for (const rule& each : rules_) {
      if (each.matches(error)) return each.what;
    }
    return std::nullopt;
  }

 private:
  struct rule {
    bool (*matches)(const std::exception_ptr&);
    directive what;
  };

  template <class Exception>
  static bool is_a(const std::exception_ptr& error) {
    try {
      std::rethrow_exception(error);
    } catch (const Exception&) {
      return true;
    } catch (...) {
      return false;
    }
  }

  std::vector<rule> rules_;
};

/// Which children a supervisor restarts when one fails.
enum class strategy : std::uint8_t {
  one_for_one,   ///< Only that one.
  one_for_all,   ///< All of them.
  rest_for_one,  ///< That one, and those declared after it.
};

/// A supervisor fails when its children need more than `restarts` restarts `within` a sliding window.
struct restart_budget {
  int restarts = 5;                          ///< Shared by all children; restarting a group counts once.
  std::chrono::milliseconds within{60'000};  ///< The window's length.
  troupe::backoff backoff{};                 ///< The wait before a restart; it grows with the restarts in the window.
};

/// A supervisor's policy.
struct supervision {
  troupe::strategy strategy = troupe::strategy::one_for_one;  ///< Who is restarted.
  restart_budget budget{};                                    ///< How often, and how soon.
};

/// Restarts only the child that failed.
constexpr supervision one_for_one(restart_budget budget = {}) { return {strategy::one_for_one, budget}; }

/// Restarts every child when one fails.
constexpr supervision one_for_all(restart_budget budget = {}) { return {strategy::one_for_all, budget}; }

/// Restarts the child that failed and those declared after it.
constexpr supervision rest_for_one(restart_budget budget = {}) { return {strategy::rest_for_one, budget}; }

}  // namespace troupe

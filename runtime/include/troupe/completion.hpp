// How an async handler ends an attempt after its call has returned.
#pragma once

#include <exception>
#include <memory>
#include <stdexcept>
#include <troupe/context.hpp>
#include <troupe/outcome.hpp>
#include <troupe/record.hpp>
#include <utility>

namespace troupe {

namespace detail {

/// Troupe's side of a `completion`.
class pending_attempt : public pinned {
 public:
  virtual context& own_context() = 0;
  /// Only the first call of these counts. `answer` is null if the completion was dropped.
  virtual void finish(const outcome* answer) = 0;
  virtual void fail(const std::exception_ptr& error) = 0;
};

}  // namespace detail

/// One attempt at one record, which lasts until `finish`. Move it to wherever the answer will arrive. Destroying it
/// unfinished fails the attempt. It stays safe to use after a deadline, a revoke or the consumer's end.
class completion {
 public:
  /// For Troupe's own use.
  explicit completion(std::shared_ptr<detail::pending_attempt> attempt) noexcept : attempt_{std::move(attempt)} {}
  completion(const completion&) = delete;
  completion& operator=(const completion&) = delete;
  completion(completion&&) noexcept = default;
  /// Drops the attempt that this one had.
  completion& operator=(completion&& other) noexcept {
    completion taken{std::move(other)};
    attempt_.swap(taken.attempt_);
    return *this;
  }
  ~completion() {
    if (attempt_) attempt_->finish(nullptr);
  }

  /// Ends the attempt. Any thread may call it, and only the first call counts. Never blocks.
  void finish(const outcome& answer = done) const { pending().finish(&answer); }
  /// Ends it as if the handler had thrown `error`, except that its actor is not replaced.
  void fail(const std::exception_ptr& error) const { error ? pending().fail(error) : pending().finish(nullptr); }

  /// The record. It and its views are valid for as long as this completion exists.
  [[nodiscard]] const troupe::record& record() const { return context().record(); }
  /// The attempt's context. Emit before `finish`, and from one thread at a time.
  [[nodiscard]] troupe::context& context() const { return pending().own_context(); }

  /// Makes it copyable, for a `std::function`. It is dropped with the last copy.
  [[nodiscard]] std::shared_ptr<const completion> share() && { return std::make_shared<completion>(std::move(*this)); }

 private:
  [[nodiscard]] detail::pending_attempt& pending() const {
    if (!attempt_) throw std::logic_error{"troupe: this completion was moved from; use the one that it was moved to"};
    return *attempt_;
  }

  std::shared_ptr<detail::pending_attempt> attempt_;
};

}  // namespace troupe

#include "core/handoff/async_attempt.hpp"

namespace troupe::core {

async_attempt::async_attempt(environment_ptr environment)
    : environment_{std::move(environment)}, route_{environment_->route}, context_{*environment_, stop_.get_token()} {}

attempt async_attempt::launch(detail::async_instance& handler, const record_data& original, int number) {
  copy_ = original;
  copy_.source = &(source_ = *original.source);
  copy_.bytes = bytes_.assign(original.bytes, original.size()).data();
  context_.begin(copy_, number);
  watch_ = context_.watch();

  std::optional<attempt> thrown;
  try {
    handler.launch(context_.record(), completion{shared_from_this()});
  } catch (...) {
    thrown = judge_exception(route_.options().on_error, stop_.stop_requested());
    request_stop();  // The handler may have passed the completion on.
  }
  std::unique_lock lock{mutex_};
  returned_ = true;
  thrown_ = thrown;
  report_if_complete(std::move(lock));
  return thrown.value_or(attempt{});
}

void async_attempt::finish(const outcome* answer) {
  end(answer != nullptr ? judge_answer(answer, false) : judge_dropped());
}

void async_attempt::fail(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (...) {
    end(judge_exception(route_.options().on_error, false));
  }
}

void async_attempt::end(attempt answer) {
  std::unique_lock lock{mutex_};
  if (std::exchange(finished_, true)) return;
  if (answer.what == verdict::done) context_.seal();
  // After a failure, another holder of a shared completion may still be emitting.
  answer_ = answer.what == verdict::done ? context_.conclude({}) : std::move(answer);
  report_if_complete(std::move(lock));
}

void async_attempt::report_if_complete(std::unique_lock<std::mutex> lock) {
  if (!returned_ || !finished_) return;
  attempt_completed news{shared_from_this(), std::move(thrown_ ? *thrown_ : answer_), thrown_.has_value()};
  lock.unlock();
  const std::shared_ptr<completed_queue> queue = completed_.lock();
  if (!queue) return;  // The consumer has stopped, so the tracer may be gone too.
  if (route_.options().observer) {
    const bool gave_up = !news.call_threw && news.result.what != verdict::done && stop_.stop_requested();
    watch_.end(gave_up ? attempt{verdict::not_run} : news.result);
  }
  queue->put(std::move(news));
}

}  // namespace troupe::core

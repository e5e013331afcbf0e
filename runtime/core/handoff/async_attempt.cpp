#include "core/handoff/async_attempt.hpp"

namespace troupe::core {

async_attempt::async_attempt(environment_ptr environment)
    : environment_{std::move(environment)}, route_{environment_->route}, context_{*environment_, stop_.get_token()} {}

std::optional<attempt> async_attempt::launch(detail::async_instance& handler, const record_data& original, int number) {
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
  if (thrown) thrown_ = std::make_unique<attempt>(*thrown);
  report_if_complete(std::move(lock));
  return thrown;
}

// Every completion is dropped in the end, mostly after it was finished.
void async_attempt::finish(const outcome* answer) {
  if (finished_.load(std::memory_order_relaxed)) return;
  if (answer != nullptr && answer->what == outcome::kind::done) return end(nullptr);
  end(std::make_unique<attempt>(answer != nullptr ? judge_answer(answer, false) : judge_dropped()));
}

void async_attempt::fail(const std::exception_ptr& error) {
  try {
    std::rethrow_exception(error);
  } catch (...) {
    end(std::make_unique<attempt>(judge_exception(route_.options().on_error, false)));
  }
}

// After a failure the context is left alone, since another holder of a shared completion may still be emitting.
void async_attempt::end(std::unique_ptr<attempt> failure) {
  std::unique_lock lock{mutex_};
  if (finished_.exchange(true, std::memory_order_relaxed)) return;
  answer_ = std::move(failure);
  if (!answer_) {
    context_.seal();
    if (!context_.take_sole_effect(made_)) answer_ = std::make_unique<attempt>(context_.conclude({}));
  }
  report_if_complete(std::move(lock));
}

void async_attempt::report_if_complete(std::unique_lock<std::mutex> lock) {
  if (!returned_ || !finished_) return;
  attempt_completed news = thrown_
                               ? attempt_completed{shared_from_this(), ticket_, std::move(thrown_), {}, true}
                               : attempt_completed{shared_from_this(), ticket_, std::move(answer_), std::move(made_)};
  lock.unlock();
  const std::shared_ptr<completed_queue> queue = completed_.lock();
  if (!queue) return;  // The consumer has stopped, so the tracer may be gone too.
  if (route_.options().observer) {
    const bool gave_up = !news.call_threw && news.has_failed() && stop_.stop_requested();
    watch_.end(gave_up ? attempt{verdict::not_run} : news.has_failed() ? *news.result : attempt{});
  }
  queue->put(std::move(news));
}

}  // namespace troupe::core

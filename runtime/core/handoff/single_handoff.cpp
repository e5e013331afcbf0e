#include "core/handoff/single_handoff.hpp"

#include "core/attempt/record_context.hpp"
#include "core/handoff/blocked_lanes.hpp"

namespace troupe::core {

// The thread's side of the cursor. It writes a record's result before it claims the next, and a record that is plainly
// done costs one atomic addition.
class single_handoff::runner : public detail::claims {
 public:
  runner(single_handoff& work, const std::stop_token& stop)
      : work_{work}, stop_{stop}, context_{*work.environment_, stop} {}

  std::optional<std::size_t> claim() override {
    while (!ends_early_ && !stop_.stop_requested()) {
      const std::size_t index = work_.advance_cursor(1);
      if (index >= work_.size()) break;
      current_ = index;
      context_.begin(data(), work_.results_[index].number);
      if (!blocked_.blocks(data())) return index;
      note({verdict::not_run});
    }
    return std::nullopt;
  }

  void settle(const outcome* answer) override {
    const bool done = answer != nullptr ? answer->what == outcome::kind::done : !stop_.stop_requested();
    if (done && !context_.has_effects()) [[likely]] {
      return;
    }
    if (!done || !context_.take_sole_effect(work_.results_[current_].made)) return note_answer(answer);
    ends_early_ = context_.cost() >= work_.output_allowance_;
  }

  attempt run(detail::single_instance& handler) {
    while (true) {
      try {
        handler.invoke(work_.records_, *this, context_);
        return last_result();
      } catch (...) {
        note(judge_exception(work_.route_.options().on_error, stop_.stop_requested()));
      }
    }
  }

 protected:
  void begin_watch() { watch_ = context_.watch(); }
  void note_answer(const outcome* answer) { note(judge_answer(answer, stop_.stop_requested())); }

 private:
  static constexpr std::size_t none = SIZE_MAX;

  void note(attempt judged) {
    attempt result = context_.conclude(std::move(judged));
    watch_.end(result);
    blocked_.note(data(), &result);
    ends_early_ = work_.ends_with(result) || context_.cost() >= work_.output_allowance_;
    work_.results_[current_].result = std::make_unique<attempt>(std::move(result));
  }

  attempt last_result() {
    if (current_ == none) return {};
    record_result& last = work_.results_[current_];
    if (last.result) return std::move(*std::exchange(last.result, nullptr));
    attempt success;
    if (auto* output = std::get_if<packed_output>(&last.made)) success.made.outputs.push_back(std::move(*output));
    if (auto* item = std::get_if<sink_item>(&last.made)) success.made.items.push_back(std::move(*item));
    return success;
  }

  [[nodiscard]] const record_data& data() const { return *work_.data_[current_]; }

  single_handoff& work_;
  const std::stop_token& stop_;
  record_context context_;
  attempt_watch watch_;
  std::size_t current_ = none;
  blocked_lanes blocked_;
  bool ends_early_ = false;
};

// For a route with an observer, so that the others pay nothing for each record.
class single_handoff::watched_runner final : public runner {
 public:
  using runner::runner;

  std::optional<std::size_t> claim() override {
    const std::optional<std::size_t> index = runner::claim();
    if (index) begin_watch();
    return index;
  }

  void settle(const outcome* answer) override { note_answer(answer); }
};

attempt single_handoff::run(detail::instance& actor, const std::stop_token& stop) {
  auto& handler = dynamic_cast<detail::single_instance&>(actor);
  return route_.options().observer ? watched_runner{*this, stop}.run(handler) : runner{*this, stop}.run(handler);
}

std::vector<record_result> single_handoff::results_at_close() {
  const std::size_t last = started() - 1;
  blocked_lanes blocked;
  for (std::size_t earlier = 0; earlier < last; ++earlier)
    blocked.note(*data_[earlier], results_[earlier].result.get());
  skips_last_ = blocked.blocks(*data_[last]);
  return take_results(0, last);
}

// The thread may be abandoned and still running, so the entry that it would write is only read from.
std::vector<record_result> single_handoff::results_at_end(attempt last) {
  if (skips_last_) last = {verdict::not_run};  // Even if its handler actor blames it for a missed deadline.
  std::vector<record_result> only;
  only.push_back(results_[started() - 1].with(std::move(last)));
  return only;
}

}  // namespace troupe::core

#include "core/handoff/batch_handoff.hpp"

#include <fmt/core.h>

#include <deque>
#include <stdexcept>

#include "core/attempt/record_context.hpp"
#include "core/handoff/blocked_lanes.hpp"

namespace troupe::core {
namespace {

// One record's part in what befell `among` of them together. Only the first tells the breaker.
attempt share_of(const attempt& whole, std::size_t among, bool first) {
  attempt part = whole;
  const bool is_about_one = whole.what == verdict::retry || whole.what == verdict::reject || whole.lane_only;
  if (among > 1 && is_about_one) part.what = verdict::split;
  part.unproven = whole.unproven && first;
  return part;
}

}  // namespace

class batch_handoff::runner final : public detail::batch_claims, public batch_context {
 public:
  runner(batch_handoff& work, const std::stop_token& stop) : work_{work}, stop_{stop} {}

  // The records behind one that does not decode must not overtake it.
  std::optional<std::size_t> claim() override {
    for (; next_ < work_.size() && blocked_.blocks(*work_.data_[next_]); ++next_) {
      note(next_, {verdict::not_run});
    }
    if (next_ == work_.size()) return std::nullopt;
    member& added = members_.emplace_back(next_, *work_.environment_, stop_);
    added.context.begin(*work_.data_[next_], work_.results_[next_].number);
    added.watch = added.context.watch();
    return next_++;
  }

  void withdraw() override {
    const std::size_t index = members_.back().index;
    attempt result = judge_exception({}, stop_.stop_requested());
    members_.back().watch.end(result);
    members_.pop_back();
    blocked_.note(*work_.data_[index], &result);
    note(index, std::move(result));
  }

  void settle(const outcome* answer) override {
    const bool stopped = stop_.stop_requested();
    const attempt whole = judge_answer(answer, stopped);
    const auto unanswered = static_cast<std::size_t>(std::ranges::count(members_, false, &member::answered));
    for (member& each : members_) {
      attempt result = each.answer ? judge_answer(&*each.answer, stopped) : share_of(whole, unanswered, false);
      const bool is_plain = result.what == verdict::done && !each.context.has_effects();
      if (!is_plain) result = each.context.conclude(std::move(result));
      each.watch.end(result);
      if (!is_plain) note(each.index, std::move(result));
    }
  }

  void end_watches(const attempt& whole) {
    for (member& each : members_) each.watch.end(share_of(whole, work_.size(), false));
  }

  context& at(std::size_t index) override { return member_at(index).context; }
  void answer(std::size_t index, outcome result) override { member_at(index).answer = std::move(result); }
  [[nodiscard]] std::stop_token stop_token() const noexcept override { return stop_; }

 private:
  struct member {
    member(std::size_t at, const call_environment& environment, const std::stop_token& stop)
        : index{at}, context{environment, stop} {}

    [[nodiscard]] bool answered() const { return answer.has_value(); }

    std::size_t index;
    record_context context;
    attempt_watch watch;
    std::optional<outcome> answer;
  };

  member& member_at(std::size_t index) {
    if (index < members_.size()) return members_[index];
    throw std::out_of_range{fmt::format("a batch of {} records has no index {}", members_.size(), index)};
  }

  void note(std::size_t index, attempt result) {
    work_.results_[index].result = std::make_unique<attempt>(std::move(result));
  }

  batch_handoff& work_;
  const std::stop_token& stop_;
  std::size_t next_ = 0;
  std::deque<member> members_;
  blocked_lanes blocked_;
};

attempt batch_handoff::run(detail::instance& actor, const std::stop_token& stop) {
  if (stop.stop_requested() || advance_cursor(size()) > 0) return {verdict::not_run};
  runner batch{*this, stop};
  try {
    dynamic_cast<detail::batch_instance&>(actor).invoke(records_, batch, batch);
    return {};
  } catch (...) {
    attempt whole = judge_exception(route_.options().on_error, stop.stop_requested());
    batch.end_watches(whole);
    return whole;
  }
}

std::vector<record_result> batch_handoff::results_at_end(attempt last) {
  if (last.what == verdict::done) return take_results(0, size());
  std::vector<record_result> all;
  for (const record_result& each : results_) all.push_back(each.with(share_of(last, size(), all.empty())));
  return all;
}

}  // namespace troupe::core

#include "core/handoff.hpp"

#include <absl/container/flat_hash_set.h>
#include <fmt/core.h>

#include <algorithm>
#include <iterator>

#include "core/outputs.hpp"
#include "core/ports.hpp"

namespace troupe::core {

// The handler's context, and the thread's side of the cursor. A record that is plainly done costs one atomic addition.
class handoff::runner final : public detail::completion {
 public:
  runner(handoff& work, const std::stop_token& stop) : work_{work}, stop_{stop} {}

  std::optional<std::size_t> claim() override {
    while (!ends_early_ && !stop_.stop_requested()) {
      const std::size_t index = work_.cursor_.fetch_add(1, std::memory_order_acq_rel);
      if (index >= work_.size()) break;
      current_ = index;
      if (failed_lanes_.empty() || !failed_lanes_.contains(data().lane)) return index;
      record_result({verdict::not_run});
    }
    return std::nullopt;
  }

  void settle(const outcome* answer) override {
    const bool done = answer != nullptr ? answer->what == outcome::kind::done : !stop_.stop_requested();
    if (done && made_.outputs.empty() && made_.items.empty()) [[likely]] {
      return;
    }
    record_result(judge_answer(answer, stop_.stop_requested()));
  }

  void record_result(core::attempt result) {
    effects made = std::exchange(made_, {});
    if (result.what == verdict::done) {
      result.made = std::move(made);
    } else {
      failed_lanes_.insert(data().lane);
    }
    ends_early_ =
        result.actor != aftermath::goes_on || output_cost_ >= work_.output_allowance_ ||
        (result.what == verdict::unavailable && work_.route_.on_unavailable == on_unavailable::back_off_route);
    work_.results_[current_] = std::make_unique<core::attempt>(std::move(result));
  }

  core::attempt last_result() {
    const std::unique_ptr<core::attempt> last = std::move(work_.results_[current_]);
    return last ? std::move(*last) : core::attempt{};
  }

  [[nodiscard]] int attempt() const noexcept override { return work_.pasts_[current_].failures + 1; }
  [[nodiscard]] std::stop_token stop_token() const noexcept override { return stop_; }

  void log(log_level level, std::string_view text) const override {
    work_.plan_->log(level, fmt::format("{}: {}", to_string(*data().source, data().offset), text));
  }

 private:
  [[nodiscard]] const record_data& data() const { return *work_.data_[current_]; }

  void add_output(output record) override {
    check_output(record, work_.plan_->tuning.largest_output);
    output_cost_ += cost_of(record);
    made_.outputs.push_back(std::move(record));
  }

  void add_item(const detail::sink_spec& sink, std::shared_ptr<const void> item, std::size_t size) override {
    if (work_.plan_->find_sink(&sink) == nullptr) throw invalid_output{"cannot send to a sink of another consumer"};
    size += static_cast<std::size_t>(cost_of(data()).bytes);
    output_cost_ += static_cast<std::int64_t>(size);
    made_.items.push_back({&sink, std::move(item), size});
  }

  handoff& work_;
  const std::stop_token& stop_;
  std::size_t current_ = 0;
  effects made_;
  std::int64_t output_cost_ = 0;
  absl::flat_hash_set<std::uint64_t> failed_lanes_;
  bool ends_early_ = false;
};

handoff::handoff(blueprint_ptr plan, const route_options& route, mailbox& from, std::vector<slot> taken,
                 std::int64_t output_allowance)
    : plan_{std::move(plan)},
      route_{route},
      output_allowance_{output_allowance},
      slots_{std::move(taken)},
      results_(slots_.size()) {
  data_.reserve(size());
  records_.reserve(size());
  pasts_.reserve(size());
  for (const slot each : slots_) {
    const std::shared_ptr<const chunk>& owner = from.records().owner(each);
    if (chunks_.empty() || chunks_.back() != owner) chunks_.push_back(owner);
    data_.push_back(&from.records()[each]);
    records_.emplace_back(*data_.back());
    pasts_.push_back(from.history_of(each));
  }
}

attempt handoff::run(detail::instance& actor, const std::stop_token& stop) {
  auto& handler = dynamic_cast<detail::handler_instance&>(actor);
  runner context{*this, stop};
  while (true) {
    try {
      handler.invoke(records_, context);
      return context.last_result();
    } catch (...) {
      context.record_result(judge_exception(route_.on_error, stop.stop_requested()));
    }
  }
}

std::size_t handoff::close() { return std::min(cursor_.exchange(size(), std::memory_order_acq_rel), size()); }

bool handoff::skips(std::size_t index) const {
  for (std::size_t earlier = 0; earlier < index; ++earlier) {
    const std::unique_ptr<attempt>& result = results_[earlier];
    if (result && result->what != verdict::done && data_[earlier]->lane == data_[index]->lane) return true;
  }
  return false;
}

std::vector<std::unique_ptr<attempt>> handoff::take_results(std::size_t count) {
  const auto first = std::make_move_iterator(results_.begin());
  return {first, first + static_cast<std::ptrdiff_t>(count)};
}

}  // namespace troupe::core

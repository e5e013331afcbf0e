#include "core/handoff/handoff.hpp"

#include <algorithm>
#include <iterator>
#include <span>

#include "core/handoff/async_handoff.hpp"
#include "core/handoff/batch_handoff.hpp"
#include "core/handoff/inbox_handoff.hpp"
#include "core/handoff/single_handoff.hpp"

namespace troupe::core {

std::shared_ptr<handoff> handoff::make(const parts& given) {
  const route_plan& route = given.environment->route;
  if (route.has_inbox()) return std::make_shared<inbox_handoff>(given);
  if (route.kind() == detail::call_kind::async) return std::make_shared<async_handoff>(given);
  if (route.kind() == detail::call_kind::batch) return std::make_shared<batch_handoff>(given);
  return std::make_shared<single_handoff>(given);
}

handoff::handoff(const parts& given)
    : environment_{given.environment}, route_{environment_->route}, output_allowance_{given.output_allowance} {
  data_.reserve(given.taken.size());
  records_.reserve(given.taken.size());
  results_.reserve(given.taken.size());
  for (const slot each : given.taken) {
    const std::shared_ptr<const chunk>& owner = given.from.records().owner(each);
    if (chunks_.empty() || chunks_.back() != owner) chunks_.push_back(owner);
    const mailbox::history& past = given.from.history_of(each);
    results_.push_back({each, past.failures + 1, past.failures, past.waits > 0, past.proof});
    data_.push_back(&given.from.records()[each]);
    if (!environment_->topic_id) unwrap(data_.size() - 1);
    records_.emplace_back(*data_.back());
  }
}

void handoff::unwrap(std::size_t index) {
  std::optional<retry_info> info = read_retry_info(*data_[index]);
  if (!info) return;
  if (info->attempt > 1) {  // Not a replay.
    results_[index].proof.bad_for = class_of(failure_type_in(*data_[index]));
    results_[index].proof.is_copy = true;
  }
  auto& [kept, original] = originals_.emplace_back(std::move(*info), record_data{});
  original = original_of(*data_[index], kept);
  data_[index] = &original;
  results_[index].number += kept.attempt - 1;
}

bool handoff::has(slot which) const {
  const std::size_t first = ended_at_close_.value_or(0);
  const auto unreported = std::span{results_}.subspan(first, (ended_at_close_ ? started_ : size()) - first);
  return std::ranges::find(unreported, which, &record_result::which) != unreported.end();
}

handoff_report handoff::close() {
  started_ = std::min(cursor_.exchange(size(), std::memory_order_acq_rel), size());
  handoff_report report;
  for (std::size_t index = started_; index < size(); ++index) report.unrun.push_back(results_[index].which);
  if (started_ > 0) report.ended = results_at_close();
  ended_at_close_ = report.ended.size();
  return report;
}

bool handoff::ends_with(const attempt& result) const {
  const bool route_waits = route_.options().on_unavailable == on_unavailable::back_off_route && !result.lane_only;
  return result.actor != aftermath::goes_on || result.unproven || (result.what == verdict::unavailable && route_waits);
}

std::vector<record_result> handoff::take_results(std::size_t first, std::size_t end) {
  const auto all = std::make_move_iterator(results_.begin());
  return {all + static_cast<std::ptrdiff_t>(first), all + static_cast<std::ptrdiff_t>(end)};
}

}  // namespace troupe::core

#include "actors/partition/credit.hpp"

#include <algorithm>
#include <utility>

#include "actors/group_member/messages.hpp"

namespace troupe::core {

void credit::on(const records_fetched& fetched) {
  share_ = fetched.share;
  limit_ = fetched.limit;
  if (fetched.records) charged_ += fetched.records->cost;
}

void credit::observe(std::int64_t records, std::int64_t bytes) {
  if (records > 0) cost_ = cost_ ? (3 * *cost_ + bytes) / (3 + records) : bytes / records;
}

std::size_t credit::affordable(const work_wanted& request, usage now) {
  if (!cost_ && request.effect_cost > 0) cost_ = request.effect_cost;
  if (cost() == 0) return request.most;
  const std::int64_t count = (std::max<std::int64_t>(room_left(now), 0) + request.loan) / cost();
  return std::min(request.most, static_cast<std::size_t>(std::max<std::int64_t>(count, request.loan > 0 ? 1 : 0)));
}

std::int64_t credit::handoff_allowance() const { return std::clamp<std::int64_t>(effect_room_, 1, 1 << 20); }

std::size_t credit::records_in_allowance() const {
  return cost() == 0 ? SIZE_MAX : static_cast<std::size_t>(handoff_allowance() / cost() + 1);
}

std::int64_t credit::room_left(usage now) const {
  return effect_room_ - now.effect_bytes - cost() * static_cast<std::int64_t>(now.running);
}

void credit::report_overdraft(usage now, int batch, address<dispatcher_message> dispatcher, turn& t) {
  const std::int64_t left = room_left(now);
  const overdraft state{std::max<std::int64_t>(-left, 0),
                        cost() > 0 && left<cost() * batch, cost()> 0 && left < cost()};
  if (std::exchange(told_, state) != state) t.send(dispatcher, overdraft_changed{{t.self}, state, cost()});
}

void credit::report_load(const load& held, bool has_backlog, turn& t) {
  const load change = held - charged_;
  const load step = limit_ / 8;
  if (change == load{} || (has_backlog && change.below(step) && (load{} - change).below(step))) return;
  charged_ += change;
  t.send(ports::poller, load_changed{{t.self}, change});
}

}  // namespace troupe::core

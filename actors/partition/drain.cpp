#include "actors/partition/drain.hpp"

#include <algorithm>

namespace troupe::core {

void drain::on(drain_order order) {
  if (phase_ == phase::running) phase_ = phase::draining;
  if (phase_ != phase::drained) deadline_ = std::min(deadline_, order.deadline);
}

void drain::on(handler_retired /*unused*/, time_point now) {
  if (phase_ == phase::retiring) deadline_ = now;
}

std::optional<drain::result> drain::advance(activity now, turn& t) {
  if (phase_ == phase::running || phase_ == phase::drained) return std::nullopt;
  if (phase_ == phase::draining && t.now >= deadline_) {
    phase_ = phase::interrupting;
    deadline_ = t.now + interrupt_grace_;
    t.send(dispatcher_, interrupt_partition{{t.self}});
  }
  if (now.is_quiet && phase_ != phase::retiring && has_own_handler_) {
    phase_ = phase::retiring;
    t.send(dispatcher_, retire_handler{{t.self}, deadline_});
  }
  if (t.now < deadline_ && (!now.is_quiet || phase_ == phase::retiring)) return std::nullopt;
  const bool was_cut_short = !now.is_quiet || (phase_ == phase::interrupting && now.has_records);
  phase_ = phase::drained;
  deadline_ = never;
  return was_cut_short ? result::work_is_left : result::clean;
}

}  // namespace troupe::core

// The application's async and batch handlers.
#include <map>
#include <memory>
#include <vector>

#include "simulation/application.hpp"
#include "simulation/labels.hpp"

namespace troupe::seeded {

using worker = machine::worker;

void application::launch(completion pending, sink_ref<std::size_t> sink) {
  const assignment_history& under = audit_.assignment(assignment_of(pending.record()));
  const auto may_be_given_up = [this, &under, began = world_.now()] {
    return has_moved(under) || world_.now() - began > under.route.deadline / 2 || under.process.was_paused ||
           under.process.had_broken_actor;
  };
  call_history* call = start_call(pending.context(), may_be_given_up);
  if (call == nullptr) return;
  const std::int64_t output_bytes = make_outputs(*call, pending.context(), sink);

  // It ends once: at its time, at a stop request, or within this call, where an exception is the call's own.
  const auto held = std::make_shared<std::optional<completion>>(std::move(pending));
  const auto end = [this, held, call, output_bytes](bool cut_short, bool within_call) {
    const std::optional<completion> own = std::exchange(*held, std::nullopt);
    if (!own || machine_.dead) return;
    if (call->record.what->kills) return strike(*call);
    const answer chosen = answer_for(*call, cut_short);
    end_call(*call, chosen, output_bytes);
    if (!within_call) world_.saw(sight::completion);
    if (chosen == answer::exception && world_.random.one_in(2)) return world_.saw(sight::dropped_completion);
    try {
      own->finish(give(chosen));
    } catch (...) {
      if (within_call) throw;
      own->fail(std::current_exception());
    }
  };
  const std::optional<pace> drawn = draw_pace(under.route.deadline);
  if (!drawn) return end(false, true);
  const auto on_stop = std::make_shared<std::stop_callback<std::function<void()>>>(
      drawn->heeds_stop ? call->stop : std::stop_token{},
      [this, end] { machine_.after(0ms, worker::threads, [end] { end(true, false); }); });
  machine_.after(call->record.what->kills ? std::min(drawn->time, 40ms) : drawn->time, worker::threads,
                 [end, on_stop] { end(false, false); });
}

// The first record of each lane starts with the call. The others follow at its end, as in a transaction's commit.
outcome application::handle_batch(std::size_t size, batch_context& ctx, sink_ref<std::size_t> sink) {
  if (machine_.dead) return done;
  const assignment_history& under = audit_.assignment(assignment_of(ctx.at(0).record()));
  const auto lane_at = [&](std::size_t index) {
    return under.records.at(offset_of(ctx.at(index).record())).what->lane;
  };
  std::vector<call_history*> calls(size);
  std::map<std::size_t, const call_history*> live_lanes;
  for (std::size_t index = 0; index < size; ++index) {
    if (under.records.contains(offset_of(ctx.at(index).record())) && live_lanes.contains(lane_at(index))) continue;
    calls[index] = start_call(ctx.at(index), actor_is_gone());
    if (calls[index] == nullptr) return done;
    if (calls[index]->record.what->kills) return die_in(*calls[index]);
    live_lanes[lane_at(index)] = calls[index];
  }
  const bool cut_short = take_time(under.route.deadline, ctx.stop_token());
  if (machine_.dead) return done;

  const answer whole = cut_short ? answer::retry : draw_answer();
  const bool is_late = under.now == assignment_history::phase::fenced || calls.front()->abandoned() ||
                       world_.now() - calls.front()->began > under.route.deadline / 2;
  if (whole != answer::done || (is_late && size > 1)) {
    const answer chosen = whole == answer::done ? answer::unavailable : whole;
    if (size > 1 && chosen == answer::exception) world_.saw(sight::failed_batch);
    for (call_history* each : calls) {
      if (each != nullptr) end_call(*each, size > 1 ? answer::unavailable : chosen, 0);  // Only one alone is charged.
    }
    return give(chosen);
  }

  for (std::size_t index = 0; index < size; ++index) {
    const auto lane = live_lanes.find(lane_at(index));
    if (lane == live_lanes.end()) continue;
    call_history* call = calls[index] != nullptr
                             ? calls[index]
                             : audit_.call_continued(*lane->second, offset_of(ctx.at(index).record()));
    if (call == nullptr) return done;
    if (call->record.what->kills) return (strike(*call), done);
    const std::int64_t output_bytes = make_outputs(*call, ctx.at(index), sink);
    const answer chosen = std::min(answer_for(*call, false), answer::unavailable);
    end_call(*call, chosen, output_bytes);
    ctx.answer(index, give(chosen));
    if (chosen != answer::done) live_lanes.erase(lane);
  }
  return done;
}

}  // namespace troupe::seeded

#include "simulation/threads.hpp"

#include <utility>

#include "actors/handler/messages.hpp"

namespace troupe::seeded {

using worker = machine::worker;

// A job that wants no answer may be a stop request. It starts with no wait, so that "at once" can be checked.
void threads::take(core::job work) {
  const core::duration wait = work.reply_to ? latency() : 0ms;
  machine_.after(wait, worker::threads, [this, work = std::move(work)] { start(work); });
}

void threads::sleep(core::duration time, const std::stop_token& stop) {
  if (machine_.dead || stop.stop_requested()) return;
  running_job& own = jobs_.at(current_);
  const auto wake_up = [this, job = current_, sleep = own.sleeps] { wake(job, sleep); };
  machine_.after(time, worker::threads, wake_up);
  const std::stop_callback on_stop{stop, [&] { machine_.after(latency(), worker::threads, wake_up); }};
  own.stack->suspend();
}

void threads::unwind() {
  while (!jobs_.empty()) wake(jobs_.begin()->first, jobs_.begin()->second.sleeps);
}

void threads::start(const core::job& work) {
  current_ = ++started_;
  fiber& stack = *jobs_.emplace(current_, running_job{fiber::take(), work.reply_to.id}).first->second.stack;
  stack.start([this, work] {
    const time_point began = world_.now();
    const auto done = std::make_shared<core::job_done>(core::job_done{work.work(), world_.now() - began});
    if (!work.reply_to) return;
    machine_.after(latency(), worker::threads,
                   [this, to = work.reply_to, done] { machine_.actors.send(to, std::move(*done)); });
  });
  retire_if_done(current_);
}

void threads::wake(std::uint64_t job, std::uint64_t sleep) {
  const auto found = jobs_.find(job);
  if (found == jobs_.end() || found->second.sleeps != sleep) return;
  ++found->second.sleeps;
  current_ = job;
  found->second.stack->resume();
  retire_if_done(job);
}

void threads::retire_if_done(std::uint64_t job) {
  if (!jobs_.at(job).stack->has_task()) fiber::give_back(std::move(jobs_.extract(job).mapped().stack));
}

core::duration threads::latency() { return world_.random.one_in(12) ? world_.random.between(1ms, 20ms) : 0ms; }

}  // namespace troupe::seeded

#include "workers/thread_pool.hpp"

#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "workers/thread_name.hpp"

namespace troupe::workers {
namespace {

constexpr std::chrono::minutes longest_idle{1};

struct worker {
  std::condition_variable woken;
  thread_pool::task next;
};

}  // namespace

struct thread_pool::shared {
  void serve() {
    name_this_thread("troupe-call");
    const auto self = std::make_shared<worker>();
    std::function<void()> epilogue;
    while (task work = await(self, epilogue)) epilogue = work();
  }

  task await(const std::shared_ptr<worker>& self, const std::function<void()>& epilogue) {
    std::unique_lock lock{mutex};
    if (backlog.empty()) {
      idle.push_back(self);
    } else {
      self->next = std::move(backlog.front());
      backlog.pop_front();
    }
    lock.unlock();
    if (epilogue) epilogue();
    lock.lock();
    self->woken.wait_for(lock, longest_idle, [&] { return self->next || closed; });
    if (!self->next) std::erase(idle, self);
    return std::exchange(self->next, nullptr);
  }

  std::mutex mutex;
  std::vector<std::shared_ptr<worker>> idle;  // The last one has the warmest cache.
  std::deque<task> backlog;
  bool closed = false;
};

thread_pool::thread_pool() : shared_{std::make_shared<shared>()} {}

thread_pool::~thread_pool() {
  const std::lock_guard lock{shared_->mutex};
  shared_->closed = true;
  for (const auto& each : shared_->idle) each->woken.notify_one();
}

void thread_pool::run(task work) {
  std::unique_lock lock{shared_->mutex};
  if (!shared_->idle.empty()) {
    const std::shared_ptr<worker> chosen = std::move(shared_->idle.back());
    shared_->idle.pop_back();
    chosen->next = std::move(work);
    lock.unlock();
    return chosen->woken.notify_one();
  }
  shared_->backlog.push_back(std::move(work));
  lock.unlock();
  try {
    std::thread{&shared::serve, shared_}.detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the task stays in the backlog.
  }
}

}  // namespace troupe::workers

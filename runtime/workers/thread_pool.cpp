#include "workers/thread_pool.hpp"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>
#include <vector>

#include "workers/serial_queue.hpp"
#include "workers/thread_name.hpp"

namespace troupe::workers {
namespace {

constexpr std::chrono::minutes longest_idle{1};
// Once the system has refused a thread, the pool gives a quarter back for this long: librdkafka needs some too.
constexpr std::chrono::seconds shortage{10};

struct worker {
  std::condition_variable woken;
  thread_pool::task next;
};

}  // namespace

struct thread_pool::shared : std::enable_shared_from_this<shared> {
  explicit shared(std::size_t most_threads) : limit{most_threads} {}

  void serve(task first) {
    name_this_thread("troupe-call");
    const auto self = std::make_shared<worker>();
    std::function<void()> epilogue = std::exchange(first, nullptr)();
    while (task work = await(self, epilogue)) epilogue = work();
  }

  task await(const std::shared_ptr<worker>& self, const std::function<void()>& epilogue) {
    std::unique_lock lock{mutex};
    const bool is_surplus = threads > most;
    if (is_surplus) {
      --threads;
    } else if (backlog.empty()) {
      idle.push_back(self);
    } else {
      self->next = std::move(backlog.front());
      backlog.pop_front();
    }
    lock.unlock();
    if (epilogue) epilogue();
    if (is_surplus) return nullptr;
    lock.lock();
    self->woken.wait_for(lock, longest_idle, [&] { return self->next || closed; });
    if (!self->next) threads -= std::erase(idle, self);
    return std::exchange(self->next, nullptr);
  }

  void start(task work, bool at_once) {
    std::unique_lock lock{mutex};
    if (!idle.empty()) {
      const std::shared_ptr<worker> chosen = std::move(idle.back());
      idle.pop_back();
      chosen->next = std::move(work);
      lock.unlock();
      return chosen->woken.notify_one();
    }
    if (std::chrono::steady_clock::now() >= shortage_ends) most = limit;
    if (threads < most || at_once) {
      const auto given = std::make_shared<task>(std::move(work));
      try {
        std::thread{[self = shared_from_this(), given] { self->serve(std::move(*given)); }}.detach();
        ++threads;
        return;
      } catch (const std::system_error&) {
        work = std::move(*given);
        most = std::min(most, std::max<std::size_t>(threads - threads / 4, 1));
        shortage_ends = std::chrono::steady_clock::now() + shortage;
      }
    }
    if (!at_once && threads > 0) return backlog.push_back(std::move(work));
    last_resort.post([work = std::move(work)] {
      if (const std::function<void()> epilogue = work()) epilogue();
    });
  }

  serial_queue last_resort{"troupe-call"};
  std::mutex mutex;
  const std::size_t limit;
  std::size_t most = limit;  // Less during a shortage.
  std::chrono::steady_clock::time_point shortage_ends;
  std::size_t threads = 0;
  std::vector<std::shared_ptr<worker>> idle;  // The last one has the warmest cache.
  std::deque<task> backlog;
  bool closed = false;
};

thread_pool::thread_pool(std::size_t most) : shared_{std::make_shared<shared>(most)} {}

thread_pool::~thread_pool() {
  const std::lock_guard lock{shared_->mutex};
  shared_->closed = true;
  for (const auto& each : shared_->idle) each->woken.notify_one();
}

void thread_pool::run(task work) { shared_->start(std::move(work), false); }

void thread_pool::run_at_once(task work) { shared_->start(std::move(work), true); }

}  // namespace troupe::workers

#include "workers/serial_queue.hpp"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "workers/thread_name.hpp"

namespace troupe::workers {

struct serial_queue::shared {
  void serve(const char* thread_name) {
    name_this_thread(thread_name);
    std::unique_lock lock{mutex};
    while (true) {
      changed.wait(lock, [this] { return closed || !tasks.empty(); });
      if (tasks.empty()) return;
      std::function<void()> task = std::move(tasks.front());
      lock.unlock();
      std::exchange(task, nullptr)();
      lock.lock();
      tasks.pop_front();
      changed.notify_all();
    }
  }

  std::mutex mutex;
  std::condition_variable changed;
  std::deque<std::function<void()>> tasks;  // The running one keeps its place.
  bool closed = false;
};

serial_queue::serial_queue(const char* thread_name) : shared_{std::make_shared<shared>()} {
  std::thread{&shared::serve, shared_, thread_name}.detach();
}

serial_queue::~serial_queue() {
  const std::lock_guard lock{shared_->mutex};
  shared_->closed = true;
  shared_->changed.notify_all();
}

void serial_queue::post(std::function<void()> task) {
  const std::lock_guard lock{shared_->mutex};
  shared_->tasks.push_back(std::move(task));
  shared_->changed.notify_all();
}

std::size_t serial_queue::backlog() const {
  const std::lock_guard lock{shared_->mutex};
  return shared_->tasks.size();
}

void serial_queue::drain(std::chrono::steady_clock::time_point deadline) const {
  std::unique_lock lock{shared_->mutex};
  shared_->changed.wait_until(lock, deadline, [this] { return shared_->tasks.empty(); });
}

}  // namespace troupe::workers

#include "workers/signal_watch.hpp"

#include <semaphore.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <mutex>
#include <thread>
#include <utility>

namespace troupe::workers {
namespace {

using clock = std::chrono::steady_clock;

// `timeout` and the like signal both a process and its group. That is one request.
constexpr std::chrono::milliseconds echo_time{200};

// A signal handler may touch only these two.
std::atomic<clock::time_point> signalled_at{};
sem_t bell;

void on_stop_signal(int number) {
  const clock::time_point now = clock::now();
  clock::time_point first{};
  if (signalled_at.compare_exchange_strong(first, now)) {
    sem_post(&bell);
  } else if (now - first > echo_time) {
    std::_Exit(128 + number);
  }
}

std::mutex listeners_mutex;
std::list<std::function<void()>> listeners;

class installed_handlers {
 public:
  installed_handlers() {
    signalled_at = clock::time_point{};
    sem_init(&bell, 0, 0);
    thread_ = std::thread{listen};
    struct sigaction action {};
    action.sa_handler = on_stop_signal;
    action.sa_flags = SA_RESTART;
    sigaction(SIGINT, &action, &earlier_interrupt_);
    sigaction(SIGTERM, &action, &earlier_terminate_);
  }
  installed_handlers(const installed_handlers&) = delete;
  installed_handlers& operator=(const installed_handlers&) = delete;
  installed_handlers(installed_handlers&&) = delete;
  installed_handlers& operator=(installed_handlers&&) = delete;

  ~installed_handlers() {
    sigaction(SIGINT, &earlier_interrupt_, nullptr);
    sigaction(SIGTERM, &earlier_terminate_, nullptr);
    sem_post(&bell);
    thread_.join();
    sem_destroy(&bell);
  }

 private:
  static void listen() {
    while (sem_wait(&bell) != 0) {
    }
    const std::lock_guard lock{listeners_mutex};
    for (const auto& each : listeners) each();
  }

  struct sigaction earlier_interrupt_ {};
  struct sigaction earlier_terminate_ {};
  std::thread thread_;
};

std::mutex handlers_mutex;               // Taken before `listeners_mutex`.
installed_handlers* handlers = nullptr;  // Not destroyed at exit: a handler may call `exit` while `run` is running.

}  // namespace

signal_watch::signal_watch(std::function<void()> on_signal) {
  const std::lock_guard outer{handlers_mutex};
  const std::lock_guard inner{listeners_mutex};
  if (handlers == nullptr) handlers = new installed_handlers;
  if (signalled_at.load() != clock::time_point{}) on_signal();
  entry_ = listeners.insert(listeners.end(), std::move(on_signal));
}

signal_watch::~signal_watch() {
  const std::lock_guard outer{handlers_mutex};
  std::unique_lock inner{listeners_mutex};
  listeners.erase(entry_);
  if (!listeners.empty()) return;
  inner.unlock();
  delete std::exchange(handlers, nullptr);
}

}  // namespace troupe::workers

// Serves `ports::threads`.
#pragma once

#include <chrono>
#include <cstddef>
#include <optional>
#include <string>

#include "core/plan/plan.hpp"
#include "workers/background_work.hpp"
#include "workers/thread_pool.hpp"

namespace troupe::runtime {

/// Throws `settings_error` unless the process may start the threads that any consumer needs.
void require_threads();

/// Runs the actors' jobs on the threads that the process may have. Any thread may use it.
class job_runner {
 public:
  /// Lowers the routes' concurrency if threads are scarce, and warns of that. Its end waits a moment for the jobs that
  /// no actor waits for, such as closing a store, so that they do not meet the process's exit.
  explicit job_runner(core::consumer_plan& plan);

  /// Never blocks. The answer goes through `actors`.
  void run(core::job work, const core::message_sender& actors);

 private:
  workers::background_work background_;
  workers::thread_pool threads_;
};

}  // namespace troupe::runtime

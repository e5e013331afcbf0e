// SIGINT and SIGTERM, for `consumer::run`.
#pragma once

#include <functional>
#include <list>

namespace troupe::workers {

/// While any exists, the first SIGINT or SIGTERM calls every `on_signal` from an ordinary thread, and the second ends
/// the process. The last one to go puts the earlier handlers back.
class signal_watch {
 public:
  explicit signal_watch(std::function<void()> on_signal);
  signal_watch(const signal_watch&) = delete;
  signal_watch& operator=(const signal_watch&) = delete;
  signal_watch(signal_watch&&) = delete;
  signal_watch& operator=(signal_watch&&) = delete;
  ~signal_watch();

 private:
  std::list<std::function<void()>>::iterator entry_;
};

}  // namespace troupe::workers

// Records on their way from a partition to one handler actor.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <memory>
#include <optional>
#include <vector>

#include "core/attempt/call_environment.hpp"
#include "core/attempt/record_result.hpp"
#include "core/formats/retry_copy.hpp"
#include "core/mailbox/mailbox.hpp"

namespace troupe::core {

/// Records that a thread claims through an atomic cursor. The dispatcher can close the cursor while the thread runs: it
/// then has the results so far and the unstarted rest, so a slow record holds back no other. There is one subclass for
/// each kind of handler.
class handoff : public call {
 public:
  /// What a hand-off is made of.
  struct parts {
    environment_ptr environment;
    mailbox& from;
    std::vector<slot> taken;
    std::int64_t output_allowance;  ///< A call that can end early does so once its outputs cost this.
  };

  /// One that suits the route's handler. It keeps the records for as long as a thread may read them.
  static std::shared_ptr<handoff> make(const parts& given);

  [[nodiscard]] std::size_t size() const { return results_.size(); }

  /// Whether the record is one of its own that has not been reported.
  [[nodiscard]] bool has(slot which) const;

  /// Lets no further record start, and reports what is known by now. Call it once.
  [[nodiscard]] handoff_report close();
  /// After `close`: how many records had started.
  [[nodiscard]] std::size_t started() const { return started_; }
  /// After `close`: reports the rest, given how the call ended.
  [[nodiscard]] std::vector<record_result> end(attempt last) {
    return started_ == 0 ? std::vector<record_result>{} : results_at_end(std::move(last));
  }

 protected:
  explicit handoff(const parts& given);

  /// Claims `count` records, and returns the index of the first; `size()` or more if there is none.
  [[nodiscard]] std::size_t advance_cursor(std::size_t count) {
    return cursor_.fetch_add(count, std::memory_order_acq_rel);
  }
  /// The results from `first` up to `end`, which no thread may write any more.
  [[nodiscard]] std::vector<record_result> take_results(std::size_t first, std::size_t end);
  /// Whether no further record may start after this result. The breaker must hear of a failure before the rest of the
  /// hand-off can spend its attempts.
  [[nodiscard]] bool ends_with(const attempt& result) const;

  environment_ptr environment_;
  const route_plan& route_;
  std::int64_t output_allowance_;
  std::vector<const record_data*> data_;
  std::vector<record> records_;
  std::vector<record_result> results_;

 private:
  /// These two are asked only if some record started.
  virtual std::vector<record_result> results_at_close() { return {}; }
  virtual std::vector<record_result> results_at_end(attempt last) = 0;

  void unwrap(std::size_t index);

  std::vector<std::shared_ptr<const chunk>> chunks_;
  std::list<std::pair<retry_info, record_data>> originals_;
  std::atomic<std::size_t> cursor_{0};
  std::size_t started_ = 0;
  std::optional<std::size_t> ended_at_close_;
};

}  // namespace troupe::core

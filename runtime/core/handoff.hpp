// About a millisecond of work for one handler actor.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "core/blueprint.hpp"
#include "core/mailbox.hpp"

namespace troupe::core {

/// Records that a thread claims one by one through an atomic cursor. The dispatcher can close the cursor while the
/// thread runs: it then has the results so far and the unstarted rest, so a slow record holds back no other.
class handoff final : public call {
 public:
  /// Keeps what `taken` refers to in `from`, for as long as a thread may read it. The call ends early once its outputs
  /// cost `output_allowance`.
  handoff(blueprint_ptr plan, const route_options& route, mailbox& from, std::vector<slot> taken,
          std::int64_t output_allowance);

  [[nodiscard]] std::size_t size() const { return slots_.size(); }
  [[nodiscard]] slot slot_at(std::size_t index) const { return slots_[index]; }
  /// Whether that record has been `unavailable` before.
  [[nodiscard]] bool has_waited(std::size_t index) const { return pasts_[index].waits > 0; }

  /// Returns the attempt of the last record that it claimed, and keeps the others for `take_results`.
  attempt run(detail::instance& actor, const std::stop_token& stop) override;

  /// Lets no further record start, and returns how many have. Call it once.
  [[nodiscard]] std::size_t close();
  /// The results of the first `count` records, which must leave out the last one claimed. Null means plainly done.
  [[nodiscard]] std::vector<std::unique_ptr<attempt>> take_results(std::size_t count);
  /// Whether the claimed record at `index` gets no call, since an earlier one of its lane failed. Ask before
  /// `take_results`.
  [[nodiscard]] bool skips(std::size_t index) const;

 private:
  class runner;

  blueprint_ptr plan_;
  const route_options& route_;
  std::int64_t output_allowance_;
  std::vector<slot> slots_;
  std::vector<std::shared_ptr<const chunk>> chunks_;
  std::vector<const record_data*> data_;
  std::vector<record> records_;
  std::vector<mailbox::history> pasts_;
  std::vector<std::unique_ptr<attempt>> results_;  // The thread writes one before it claims the next.
  std::atomic<std::size_t> cursor_{0};
};

}  // namespace troupe::core

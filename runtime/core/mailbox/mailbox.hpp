// A partition's records, from arrival to finish.
#pragma once

#include <absl/container/btree_map.h>

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "core/base/time.hpp"
#include "core/mailbox/lane_limit.hpp"
#include "core/mailbox/lane_table.hpp"
#include "core/mailbox/past_attempts.hpp"
#include "core/mailbox/record_store.hpp"
#include "core/offsets/metadata_room.hpp"
#include "core/offsets/offset_tracker.hpp"

namespace troupe::core {

/// Decides which records may run, and when they are finished. A record goes queued, running, handled, finished.
/// Handled frees its lane; finished, which also takes its outputs and the earlier records of its lane, moves the
/// offset tracker. mailbox_parking.cpp has what concerns parked lanes.
class mailbox {
 public:
  /// How far a record has come.
  enum class phase : std::uint8_t {
    queued,
    barred,  ///< It must not reach a handler: quarantine has accused it, or a broker has refused its output.
    running,
    waiting,  ///< For the time of its retry, or for its lane's rate limit.
    handled,
    finished,
  };

  /// With `heads_only`, no two records of a lane are taken together.
  explicit mailbox(const std::optional<progress>& inherited, bool heads_only = false)
      : offsets_{inherited}, heads_only_{heads_only} {}

  /// Calls `observer` as each record is finished, in the order of its lane.
  void on_finish(std::function<void(slot)> observer) { on_finish_ = std::move(observer); }
  /// No finished record may be left out of a commit. So a record takes up metadata room until it is finished, not only
  /// until it is handled. Call it before any arrives.
  void keep_exact() { exact_ = true; }
  /// No lane starts records faster than this. Call `wake` before each `take`, which goes by its time.
  void limit_lanes(const rate_limit& rate) { limit_.emplace(rate); }

  /// A record that has failed, and is not handled.
  struct remembered : past_attempts {
    slot which = slot::none;  ///< Until dispatch has reached it.
  };
  /// The record at `offset`, which has not arrived yet, was tried before. What was recalled first stands.
  void recall(std::int64_t offset, past_attempts past);
  /// How a running or waiting record stands after a failure.
  void remember(slot which, past_attempts past);
  /// All of those, by offset. It forgets the recalled ones that will never arrive.
  [[nodiscard]] const std::map<std::int64_t, remembered>& failed();

  /// Queues fetched records, except those that an earlier owner finished.
  void receive(const std::shared_ptr<const chunk>& records);
  /// The fetch has reached `next`.
  void reach(std::int64_t next, std::optional<std::int32_t> leader_epoch = {}) {
    offsets_.reach(next);
    offsets_.set_leader_epoch(leader_epoch);
  }

  /// False if `take` would find nothing.
  [[nodiscard]] bool may_have_work() const { return !ready_.empty() || can_reach(all_offsets); }
  /// Whether a record that dispatch has reached before can start.
  [[nodiscard]] bool has_ready_lane() const { return !ready_.empty(); }
  /// Starts up to `most` records, old ones first. They must run in the order given: several may share a lane.
  [[nodiscard]] std::vector<slot> take(std::size_t most, offset_range within = all_offsets);
  /// Starts the newest of the records that were tried least, so that a run of bad ones cannot pass for an outage.
  [[nodiscard]] std::vector<slot> take_probe(offset_range within = all_offsets);

  /// The oldest unfinished record that is not parked, or none.
  [[nodiscard]] slot oldest() const { return offsets_.unfinished().oldest(); }
  [[nodiscard]] phase phase_of(slot which) const { return states_[which].now; }
  /// Makes a record count as running, out of its turn. It must be neither running nor handled.
  void take_out_of_turn(slot which);
  /// Whether it may be taken so: it leads its lane, or will once dispatch reaches it, which is next.
  [[nodiscard]] bool is_next_in_lane(slot which) const;
  /// Whether dispatch has reached an unfinished record, and the earlier ones of its lane are handled while it is not.
  [[nodiscard]] bool leads_its_lane(slot which) const;

  /// The oldest offset `within` that `take` could start and that is not stalled; else, if `or_stalled`, the stalled one
  /// that was tried least.
  [[nodiscard]] std::optional<std::int64_t> first_to_try(offset_range within, bool or_stalled) const;
  /// Whether each record before `end` has been fetched and has had a call, is barred, or waits behind one of its lane
  /// that failed or is barred. Lanes that are catching up count only `with_parked`.
  [[nodiscard]] bool tried_before(std::int64_t end, bool with_parked) const;
  /// Whether each record before `end` is finished, is barred, or waits behind one that is barred.
  [[nodiscard]] bool settled_before(std::int64_t end) const;
  /// The oldest offset that dispatch has not reached.
  [[nodiscard]] std::int64_t dispatch_position() const;

  /// The record at `offset`, which has not arrived yet, goes to `take_barred` and not to a handler.
  void bar(std::int64_t offset) { barred_.insert(offset); }
  /// Should it arrive after all, it runs.
  void unbar(std::int64_t offset) { barred_.erase(offset); }
  /// The barred records whose turn in their lanes has come. They count as running.
  [[nodiscard]] std::vector<slot> take_barred() { return std::exchange(barred_and_due_, {}); }
  /// Lets dispatch reach the next records for as long as they are barred.
  void reach_barred();
  /// One that was taken stays barred, and its lane waits, until `put_back`.
  void keep_barred(slot which) { states_[which].now = phase::barred; }

  /// Queues a running record again.
  void put_back(slot which);
  /// Queues a running record again at `due`. Its lane waits.
  void put_back(slot which, time_point due);
  /// Queues the records whose time has come.
  void wake(time_point now);
  /// Ends the wait of the record at `offset`, arrived or not. False unless it has failed, and waits for a time.
  [[nodiscard]] bool wake_early(std::int64_t offset);
  [[nodiscard]] time_point next_due() const { return waiting_.empty() ? never : waiting_.begin()->first; }
  /// The records that wait, by their time.
  [[nodiscard]] const absl::btree_multimap<time_point, slot>& waiting() const { return waiting_; }

  /// What `park` would take out of the metadata or out of memory.
  [[nodiscard]] load weigh_lane(slot head, const load& keep) const;
  /// Parks the lane that `head` leads. Of the records behind that, only as many as `keep` stay in memory.
  void park(slot head, const load& keep, lane_source source);
  /// Queues parked records again. Each is the next that its lane lacks.
  void readmit(const std::shared_ptr<const chunk>& records);
  /// Makes room in the metadata for the parked lanes as they are now.
  void reserve_room() { room_.reserve(parked().bits(offsets_.next().value_or(0))); }
  [[nodiscard]] parked_lanes& parked() { return offsets_.parked(); }
  [[nodiscard]] const parked_lanes& parked() const { return offsets_.parked(); }
  /// The first of a lane's records in memory that is not handled, or else its oldest; none if it has none there.
  [[nodiscard]] slot head_of(std::uint64_t lane) const;
  /// Whether the lane goes no further until a record that has failed or is barred is handled.
  [[nodiscard]] bool is_stopped(std::uint64_t lane) const;
  /// Whether a parked lane may soon bring the record at `offset` back, or has done so.
  [[nodiscard]] bool may_come_back(std::int64_t offset) const;
  /// Whether the record at `offset` has failed before, here or under an earlier owner.
  [[nodiscard]] bool has_failed(std::int64_t offset) const { return failed_.contains(offset); }
  /// Whether it has met a record that the parked lanes cannot account for. Dispatch then goes no further.
  [[nodiscard]] bool lanes_have_changed() const { return lanes_have_changed_; }
  /// What the metadata can still describe.
  [[nodiscard]] const metadata_room& room() const { return room_; }
  /// Grows as dispatch reaches records, and as records begin to wait.
  [[nodiscard]] std::uint64_t changes() const { return changes_; }

  /// How many records ahead `warm_up` is worth calling.
  static constexpr std::size_t look_ahead = 12;
  /// Starts to load a record's lane into the cache.
  void warm_up(slot which) const { lanes_.prefetch(store_[which].lane); }

  /// A running record needs no further call.
  void handled(slot which);
  /// A running or handled record has one more output to wait for.
  void expect_output(slot which) { ++states_[which].outputs; }
  /// One of its outputs is written.
  void acknowledge(slot which);

  /// What has gone wrong with a record so far.
  struct history {
    int failures = 0;                 ///< Attempts used.
    int waits = 0;                    ///< Times that it was `unavailable`.
    std::uint32_t largest_batch = 0;  ///< Half of one that failed as a whole; 0 for no limit.
    bool dead_lettered = false;
    bool is_waiting = false;  ///< Its last call was `unavailable`, or counted as such.
    bool is_suspect = false;  ///< That was for want of proof.
    bool held = false;        ///< It is out of attempts, and stays.
    core::proof proof{};

    /// Whether any call of it has failed or was `unavailable`.
    [[nodiscard]] bool has_failed() const { return failures > 0 || is_waiting || stalled(); }
    /// Whether it may go on failing for ever.
    [[nodiscard]] bool stalled() const { return held || waits > 0; }
  };
  history& history_of(slot which) { return states_[which].past; }
  [[nodiscard]] const history& history_of(slot which) const { return states_[which].past; }
  /// Whether only its lane's rate limit has kept the record from starting.
  [[nodiscard]] bool is_limited(slot which) const { return states_[which].is_limited; }
  /// A running record that is given up needs no further call. What was proven of it then holds for its lane's next.
  void give_up(slot which);
  /// No record that is here needs proof that its failures are its own.
  void blame_all();

  /// Whether the record that had this slot and offset is still unfinished.
  [[nodiscard]] bool holds(slot which, std::int64_t offset) const;
  /// Whether some record has not been looked at for dispatch yet.
  [[nodiscard]] bool has_backlog() const { return !unreached_.empty(); }
  /// How many those are, and their keys', values' and headers' bytes.
  [[nodiscard]] load backlog() const { return {std::ssize(unreached_), static_cast<std::int64_t>(unreached_bytes_)}; }
  [[nodiscard]] std::uint64_t finished_count() const { return finished_count_; }
  [[nodiscard]] const record_store& records() const { return store_; }
  [[nodiscard]] const offset_tracker& offsets() const { return offsets_; }
  /// Frees what finished records have left behind, if that is much for a partition with this share.
  void compact(const load& share);

 private:
  struct state {
    slot next_in_lane = slot::none;
    std::uint32_t outputs = 0;
    history past{};
    phase now = phase::queued;
    bool is_parked = false;      // `parked` accounts for it, and not the offset tracker's list or the room.
    bool is_remembered = false;  // In `failed_`.
    bool is_limited = false;     // It is held back for its lane's rate limit.
  };

  [[nodiscard]] std::vector<slot> take_oldest(std::size_t most, offset_range within);
  void take_lane(slot first, std::vector<slot>& taken, std::size_t most, std::int64_t end);
  void reach_next_record(std::vector<slot>& taken);
  [[nodiscard]] bool can_reach(offset_range within) const;
  // Returns whether the record can start, as far as its past and its place in the lane go.
  bool join_lane(slot which, lane& own);
  // Returns whether the next record has been dealt with, since its lane is parked.
  [[nodiscard]] bool passes_over(slot which);
  [[nodiscard]] bool gets_token(slot which);
  // The last of the lane's records that stays in memory.
  [[nodiscard]] slot last_to_keep(slot head, const load& keep) const;
  void recall_one(slot which, lane& own);
  void call_up_barred(slot which);
  void finish_from_oldest(lane& own);

  record_store store_;
  offset_tracker offsets_;
  bool heads_only_;
  bool exact_ = false;
  std::function<void(slot)> on_finish_;
  std::map<std::int64_t, remembered> failed_;
  std::optional<lane_limit> limit_;
  time_point now_{};
  metadata_room room_;
  slot_table<state> states_;
  lane_table lanes_;
  std::deque<slot> unreached_;  // In offset order. A record joins its lane only when dispatch reaches it.
  std::size_t unreached_bytes_ = 0;
  absl::btree_map<std::int64_t, slot> ready_;  // Queued records that are first in their lane, by offset.
  absl::btree_multimap<time_point, slot> waiting_;
  std::set<std::int64_t> barred_;
  std::vector<slot> barred_and_due_;
  std::uint64_t takes_ = 0;
  std::uint64_t finished_count_ = 0;
  std::uint64_t changes_ = 0;
  std::int64_t last_recalled_ = -1;
  bool others_go_first_ = false;
  bool lanes_have_changed_ = false;
};

}  // namespace troupe::core

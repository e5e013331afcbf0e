// The memory of a partition's unfinished records.
#pragma once

#include <cstdint>
#include <list>
#include <memory>

#include "core/mailbox/chunk.hpp"
#include "core/mailbox/slot.hpp"

namespace troupe::core {

/// Keeps a chunk while any of its records is held.
class record_store {
 public:
  /// Makes `records` the chunk that `hold` refers to.
  void begin_chunk(std::shared_ptr<const chunk> records);
  /// Holds one record of that chunk.
  [[nodiscard]] slot hold(const record_data& record);
  /// Ends the chunk that was begun.
  void end_chunk();

  void release(slot which);

  /// Moves the few survivors out of old chunks, if those waste more than half of `limit`. Without this, one stuck key
  /// would keep every chunk in memory.
  void compact(const load& limit);

  /// Valid until the next `compact` or `release`, or while `owner` is kept.
  const record_data& operator[](slot which) const { return *entries_[which].record; }
  [[nodiscard]] const std::shared_ptr<const chunk>& owner(slot which) const { return entries_[which].home->records; }
  /// What the held records cost.
  [[nodiscard]] load held() const { return held_; }
  /// A few more than the most records that it has held at once.
  [[nodiscard]] std::int64_t slots_made() const { return slots_made_; }
  [[nodiscard]] bool has_used(slot which) const { return which < slot{slots_made_}; }
  /// What their chunks cost.
  [[nodiscard]] load pinned() const { return pinned_; }

 private:
  struct block {
    std::shared_ptr<const chunk> records;
    load held;
  };
  struct entry {
    const record_data* record = nullptr;
    std::list<block>::iterator home{};
  };

  [[nodiscard]] slot free_slot();
  void place(slot which, const record_data& record);
  void displace(slot which);
  void drop_if_unused(std::list<block>::iterator unused);

  std::list<block> blocks_;
  slot_table<entry> entries_;
  std::uint32_t slots_made_ = 0;
  std::uint32_t next_slot_ = 0;  // The search for a free one starts here.
  load held_;
  load pinned_;
};

}  // namespace troupe::core

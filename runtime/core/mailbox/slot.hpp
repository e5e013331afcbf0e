// How a partition refers to the records that it holds.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace troupe::core {

/// A small number that names a record from its arrival until it is finished. Then it is used again.
enum class slot : std::uint32_t { none = std::numeric_limits<std::uint32_t>::max() };

/// A `Value` for each slot.
template <class Value>
class slot_table {
 public:
  /// Gives a slot its first value.
  Value& set(slot which, const Value& value) {
    if (index(which) == values_.size()) return values_.emplace_back(value);
    if (index(which) > values_.size()) values_.resize(index(which) + 1);
    return values_[index(which)] = value;
  }

  Value& operator[](slot which) { return values_[index(which)]; }
  const Value& operator[](slot which) const { return values_[index(which)]; }

 private:
  static std::size_t index(slot which) { return static_cast<std::size_t>(which); }

  std::vector<Value> values_;
};

/// What a `slot_list` knows of a slot, if that is nothing.
struct no_fields {};

/// Slots in the order of their coming, any of which can leave in constant time.
template <class Fields = no_fields>
class slot_list {
 public:
  struct node : Fields {
    slot older = slot::none;
    slot newer = slot::none;
  };

  void append(slot which, const Fields& fields = {}) {
    nodes_.set(which, {fields, newest_, slot::none});
    (newest_ == slot::none ? oldest_ : nodes_[newest_].newer) = which;
    newest_ = which;
  }

  void remove(slot which) {
    const node& gone = nodes_[which];
    (gone.older == slot::none ? oldest_ : nodes_[gone.older].newer) = gone.newer;
    (gone.newer == slot::none ? newest_ : nodes_[gone.newer].older) = gone.older;
  }

  [[nodiscard]] slot oldest() const { return oldest_; }
  [[nodiscard]] slot newest() const { return newest_; }
  const node& operator[](slot which) const { return nodes_[which]; }

 private:
  slot_table<node> nodes_;
  slot oldest_ = slot::none;
  slot newest_ = slot::none;
};

/// Where a record is in its partition.
struct at_offset {
  std::int64_t offset = 0;
};
/// Records in offset order.
using offset_list = slot_list<at_offset>;

}  // namespace troupe::core

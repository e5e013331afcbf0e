#include "core/table/table_rows.hpp"

#include <algorithm>
#include <mutex>
#include <troupe/detail/entity_spec.hpp>

namespace troupe::core {
namespace {

constexpr std::size_t bytes_of_a_row = 128;

std::size_t size_of_row(std::string_view key, std::string_view value) {
  return bytes_of_a_row + key.size() + value.size();
}

absl::string_view as_key(std::string_view key) { return {key.data(), key.size()}; }

}  // namespace

void table_rows::apply(const change& next) {
  const std::lock_guard lock{mutex_};
  const std::size_t hash = std::hash<std::string_view>{}(next.key);
  if (const auto erased = tombstones_.find(hash); erased != tombstones_.end() && erased->second.outdates(next)) return;
  if (const auto last = rows_.find(as_key(next.key)); last != rows_.end()) {
    if (last->second.from.outdates(next)) return;
    bytes_ -= size_of_row(next.key, last->second.value);
    rows_.erase(last);
  }
  if (next.value) {
    rows_.emplace(std::string{next.key}, row{std::string{*next.value}, {next.partition, next.time}});
    bytes_ += size_of_row(next.key, *next.value);
  } else if (!as_of_) {
    tombstones_.insert_or_assign(hash, origin{next.partition, next.time});
  }
}

void table_rows::confirm(time_point as_of) {
  const std::lock_guard lock{mutex_};
  problem_.clear();
  as_of_ = as_of;
  tombstones_ = {};
}

void table_rows::set_problem(std::string why) {
  const std::lock_guard lock{mutex_};
  problem_ = std::move(why);
}

void table_rows::clear() {
  const std::lock_guard lock{mutex_};
  rows_.clear();
  tombstones_ = {};
  bytes_ = 0;
  as_of_.reset();
}

std::optional<std::string> table_rows::find(std::string_view key) const {
  const std::shared_lock lock{mutex_};
  if (!as_of_) throw detail::unreadable{"a table is not loaded yet"};
  const auto found = rows_.find(as_key(key));
  return found == rows_.end() ? std::nullopt : std::optional{found->second.value};
}

table_snapshot table_rows::describe(time_point now) const {
  const std::shared_lock lock{mutex_};
  table_snapshot shown{.rows = rows_.size(), .bytes = bytes_, .problem = problem_};
  if (as_of_) shown.age = std::chrono::floor<std::chrono::milliseconds>(now - std::min(now, *as_of_));
  return shown;
}

std::size_t table_rows::bytes() const {
  const std::shared_lock lock{mutex_};
  return bytes_;
}

}  // namespace troupe::core

namespace troupe::detail {

table_spec::table_spec(std::string name, table_options given)
    : topic{std::move(name)}, options{given}, rows{std::make_shared<core::table_rows>()} {}

std::optional<std::string> table_spec::find(std::string_view key) const { return rows->find(key); }

}  // namespace troupe::detail

#include "write_cache.hpp"

#include <rocksdb/write_batch.h>

#include <algorithm>
#include <memory>
#include <new>
#include <vector>

namespace troupe::rocksdb {
namespace {

std::size_t size_of(const std::optional<std::string>& value) { return value ? value->size() : 0; }

rocks::Status write_unlogged(rocks::DB& db, rocks::WriteBatch& batch) {
  rocks::WriteOptions unlogged;
  unlogged.disableWAL = true;
  return db.Write(unlogged, &batch);
}

}  // namespace

// A key leaves the cache only once the database has it.
rocks::Status write_cache::get(rocks::DB& db, std::string_view key, std::optional<std::string>& value) const {
  if (const std::lock_guard lock{mutex_}; true) {
    if (!health_.ok()) return health_;
    if (const auto found = values_.find(absl::string_view{key.data(), key.size()}); found != values_.end()) {
      value = found->second;
      return rocks::Status::OK();
    }
  }
  rocks::Status status = db.Get({}, std::string{prefix_}.append(key), &value.emplace());
  if (!status.IsNotFound()) return status;
  value.reset();
  return rocks::Status::OK();
}

rocks::Status write_cache::add(std::span<const state_change> changes, std::string_view checkpoint) {
  const std::scoped_lock locks{writing_, mutex_};
  try {
    for (const auto& [key, value] : changes) put(key, value);
    put("", std::string{checkpoint});
  } catch (const std::bad_alloc&) {
    health_ = rocks::Status::MemoryLimit();
  }
  return health_;
}

// A write buffer takes sorted keys much faster than scattered ones.
rocks::Status write_cache::move_to(rocks::DB& db) {
  const std::lock_guard one_at_a_time{writing_};
  if (values_.empty() || !health_.ok()) return health_;
  std::vector<const decltype(values_)::value_type*> sorted;
  sorted.reserve(values_.size());
  for (const auto& each : values_) sorted.push_back(&each);
  std::ranges::sort(sorted, {}, [](const auto* each) -> const std::string& { return each->first; });

  rocks::WriteBatch batch;
  std::string key;
  for (const auto* each : sorted) {
    key.assign(prefix_).append(each->first);
    rocks::Status added = each->second ? batch.Put(key, *each->second) : batch.Delete(key);
    if (!added.ok()) return added;
  }
  rocks::Status status = write_unlogged(db, batch);
  const std::lock_guard lock{mutex_};
  if (status.ok()) forget_all();
  return status;
}

rocks::Status write_cache::list_keys(rocks::DB& db, std::string_view first, std::string_view end, std::size_t most,
                                     std::vector<std::string>& found) {
  if (rocks::Status status = move_to(db); !status.ok()) return status;
  const std::string last = std::string{prefix_}.append(end);
  const rocks::Slice bound{last};
  rocks::ReadOptions within;
  within.iterate_upper_bound = &bound;
  const std::unique_ptr<rocks::Iterator> each{db.NewIterator(within)};
  for (each->Seek(std::string{prefix_}.append(first)); each->Valid() && found.size() < most; each->Next()) {
    found.emplace_back(each->key().ToStringView().substr(prefix_.size()));
  }
  return each->status();
}

rocks::Status write_cache::clear(rocks::DB& db) {
  const std::scoped_lock locks{writing_, mutex_};
  forget_all();
  // Every write leaves a checkpoint. A needless range deletion would slow all reads down.
  std::string checkpoint;
  rocks::Status status = db.Get({}, prefix_, &checkpoint);
  if (!status.ok()) return status.IsNotFound() ? rocks::Status::OK() : status;
  std::string end = prefix_;
  ++end.back();
  rocks::WriteBatch batch;
  status = batch.DeleteRange(prefix_, end);
  return status.ok() ? write_unlogged(db, batch) : status;
}

std::size_t write_cache::bytes() const {
  const std::lock_guard lock{mutex_};
  return text_bytes_ + values_.capacity() * sizeof(decltype(values_)::value_type);
}

// Assigning to the old value would keep its room, however much smaller the new one is.
void write_cache::put(const std::string& key, const std::optional<std::string>& value) {
  const auto [entry, is_new] = values_.try_emplace(key);
  text_bytes_ += (is_new ? key.size() : 0) + size_of(value) - size_of(entry->second);
  entry->second.reset();
  entry->second = value;
}

void write_cache::forget_all() {
  decltype(values_){}.swap(values_);
  text_bytes_ = 0;
}

}  // namespace troupe::rocksdb

#include "database.hpp"

#include <fmt/format.h>
#include <rocksdb/cache.h>
#include <rocksdb/convenience.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <stdexcept>
#include <tuple>
#include <utility>

namespace troupe::rocksdb {
namespace {

using std::chrono::steady_clock;

// How long an opening waits for the tenant before it. Its caller tries again.
constexpr std::chrono::seconds time_limit{1};

// The rest of the memory, a quarter, is for the write caches.
rocks::Options settings_for(const options& tuning) {
  rocks::BlockBasedTableOptions table;
  table.block_cache = rocks::NewLRUCache(tuning.memory / 8 * 3);
  table.filter_policy.reset(rocks::NewBloomFilterPolicy(10));
  // Indexes and filters grow with the state, so they live in the cache, in pieces.
  table.cache_index_and_filter_blocks = true;
  table.index_type = rocks::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;

  rocks::Options all;
  all.create_if_missing = true;
  all.table_factory.reset(rocks::NewBlockBasedTableFactory(table));
  all.max_write_buffer_number = 3;
  all.write_buffer_size = tuning.memory / 8;
  all.level_compaction_dynamic_level_bytes = true;
  all.max_background_jobs = 2;
  all.max_file_opening_threads = 1;
  all.max_open_files = 256;
  all.max_log_file_size = std::size_t{1} << 20U;
  all.keep_log_file_num = 2;
  all.stats_dump_period_sec = 0;
  const auto supported = rocks::GetSupportedCompressions();
  if (std::ranges::count(supported, rocks::kLZ4Compression) > 0) all.compression = rocks::kLZ4Compression;
  return all;
}

// Whether the files are at fault. A full disk or a lack of rights is no reason to throw them away.
bool is_damage(const rocks::Status& status) { return status.IsCorruption() || status.IsPathNotFound(); }

// Entries stay, so that an opening waits for the closing before it instead of taking another place.
struct registry {
  std::mutex mutex;
  std::map<std::filesystem::path, std::shared_ptr<database>> known;
};

// It is never destroyed, since threads that nobody joins may use it while the process exits.
registry& databases() {
  static auto* const all = new registry;
  return *all;
}

std::atomic<bool> exiting = false;

}  // namespace

std::shared_ptr<database> database::at(const std::filesystem::path& group) {
  const std::filesystem::path name = std::filesystem::weakly_canonical(group);
  const std::lock_guard lock{databases().mutex};
  return databases().known.try_emplace(name, std::make_shared<database>(name)).first->second;
}

// A consumer's end waits only so long for its stores. Without this, RocksDB's statics would be destroyed under a flush.
void database::close_all() noexcept {
  exiting = true;
  const std::lock_guard listed{databases().mutex};
  for (const auto& [name, each] : databases().known) {
    const std::unique_lock lock{each->mutex_};
    if (each->db_) each->close(rocks::Status::OK());
  }
}

database::tenancy database::enter(std::string prefix, const options& tuning) {
  std::unique_lock lock{mutex_};
  // Taking over would let a loader that was revoked, and is slow, put the rightful tenant out.
  if (!left_.wait_for(lock, time_limit, [&] { return !tenants_.contains(prefix); })) {
    fail(fmt::format("{} is still in use by its last owner in this process", prefix));
  }
  if (!db_) open(tuning);
  const auto cache = std::make_shared<write_cache>(prefix);
  tenants_[prefix] = cache;
  return {std::move(prefix), cache};
}

void database::leave(const tenancy& tenant) noexcept {
  std::shared_lock shared{mutex_};  // The other tenants go on meanwhile.
  if (!holds(tenant)) return;
  const rocks::Status status = tenant.cache->move_to(*db_);
  shared.unlock();

  const std::unique_lock lock{mutex_};
  if (!holds(tenant)) return;
  tenants_.erase(tenant.prefix);
  if (tenants_.empty() || !status.ok()) close(status);
  left_.notify_all();
}

void database::use(const tenancy& tenant, const std::function<rocks::Status(rocks::DB&)>& action) {
  std::shared_lock shared{mutex_};
  if (!holds(tenant)) fail(fmt::format("{} was closed by a failure", tenant.prefix));
  const rocks::Status status = action(*db_);
  if (status.ok()) return;
  shared.unlock();

  const std::unique_lock lock{mutex_};
  if (holds(tenant)) close(status);
  left_.notify_all();
  fail(status.ToString() + (is_damage(status) ? "; it is wiped, and will be restored from the changelog" : ""));
}

void database::write(const tenancy& tenant, std::span<const state_change> changes, std::string_view checkpoint) {
  use(tenant, [&](rocks::DB& db) {
    const std::size_t before = tenant.cache->bytes();
    rocks::Status status = tenant.cache->add(changes, checkpoint);
    const std::size_t after = tenant.cache->bytes();
    if (status.ok() && after >= write_buffer_size_) status = tenant.cache->move_to(db);  // It goes into one, whole.
    if (!status.ok()) return status;
    added_bytes_ += std::max(after, before) - before;
    const auto age = std::chrono::duration_cast<std::chrono::milliseconds>(steady_clock::now() - flushed_.load());
    return age >= flush_interval_ ? flush() : make_room_in_caches();
  });
}

rocks::Status database::flush() {
  flushed_ = steady_clock::now();
  for (const auto& [prefix, cache] : tenants_) {
    if (rocks::Status status = cache->move_to(*db_); !status.ok()) return status;
  }
  rocks::FlushOptions in_background;
  in_background.wait = false;
  in_background.allow_write_stall = true;
  return db_->Flush(in_background);
}

// Once they have grown by an eighth of their room, the largest go until another eighth is free.
rocks::Status database::make_room_in_caches() {
  const std::size_t step = room_for_caches_ / 8;
  if (added_bytes_ < step) return rocks::Status::OK();
  added_bytes_ = 0;
  std::multimap<std::size_t, write_cache*, std::greater<>> largest_first;
  std::size_t total = 0;
  for (const auto& [prefix, cache] : tenants_) {
    const std::size_t bytes = cache->bytes();
    largest_first.emplace(bytes, cache.get());
    total += bytes;
  }
  for (const auto& [bytes, cache] : largest_first) {
    if (total + step <= room_for_caches_) break;
    if (rocks::Status status = cache->move_to(*db_); !status.ok()) return status;
    total -= bytes;
  }
  return rocks::Status::OK();
}

void database::open(const options& tuning) {
  if (exiting) fail("the process is exiting");
  place taken{group_};
  const rocks::Options settings = settings_for(tuning);
  // It runs before the destructors of those statics that exist by now, and the first opening makes some more.
  [[maybe_unused]] static const int before_opening = std::atexit(close_all);
  rocks::DB* opened = nullptr;
  rocks::Status status = rocks::DB::Open(settings, taken.path(), &opened);
  if (is_damage(status)) {
    std::filesystem::remove_all(taken.path());
    status = rocks::DB::Open(settings, taken.path(), &opened);
  }
  if (!status.ok()) fail(status.ToString());
  [[maybe_unused]] static const int after_opening = std::atexit(close_all);
  db_.reset(opened);
  place_ = std::move(taken);
  room_for_caches_ = tuning.memory / 4;
  write_buffer_size_ = settings.write_buffer_size;
  flush_interval_ = tuning.flush_interval;
  flushed_ = steady_clock::now();
}

void database::close(const rocks::Status& cause) noexcept {
  for (const auto& [prefix, cache] : std::exchange(tenants_, {})) {
    if (cause.ok()) std::ignore = cache->move_to(*db_);  // The changelog has what this loses.
  }
  db_.reset();              // RocksDB flushes what was written without a log.
  std::error_code ignored;  // What is left fails again, and is wiped again.
  if (is_damage(cause)) std::filesystem::remove_all(place_->path(), ignored);
  place_.reset();
}

bool database::holds(const tenancy& tenant) const {
  const auto found = tenants_.find(tenant.prefix);
  return found != tenants_.end() && found->second == tenant.cache;
}

void database::fail(std::string_view cause) const {
  throw std::runtime_error{fmt::format("RocksDB in {}: {}", group_.string(), cause)};
}

}  // namespace troupe::rocksdb

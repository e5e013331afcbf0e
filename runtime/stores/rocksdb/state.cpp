// A partition's keys start with `TOPIC/PARTITION/`. That prefix alone is the key of its checkpoint.
#include <fmt/format.h>
#include <rocksdb/write_batch.h>

#include <algorithm>
#include <troupe/rocksdb.hpp>
#include <troupe/settings.hpp>
#include <vector>

#include "database.hpp"

namespace troupe::rocksdb {
namespace {

constexpr std::size_t least_memory = std::size_t{4} << 20U;

// Each key's last change, by key: a write buffer takes sorted keys much faster than scattered ones.
std::vector<const state_change*> last_of_each_key(std::span<const state_change> changes) {
  std::vector<const state_change*> order;
  order.reserve(changes.size());
  for (auto change = changes.rbegin(); change != changes.rend(); ++change) order.push_back(&*change);
  std::ranges::stable_sort(order, {}, &state_change::key);
  order.erase(std::ranges::unique(order, {}, &state_change::key).begin(), order.end());
  return order;
}

void require(const rocks::Status& added) {
  if (!added.ok()) throw std::runtime_error{"RocksDB refuses a change: " + added.ToString()};
}

class partition_store final : public state_store {
 public:
  partition_store(std::shared_ptr<database> shared, const topic_partition& source, const options& tuning)
      : database_{std::move(shared)},
        tenancy_{database_->enter(fmt::format("{}/{}/", source.topic, source.partition), tuning)} {}

  ~partition_store() override { database_->leave(tenancy_); }

  std::string checkpoint() override { return get("").value_or(""); }

  std::optional<std::string> get(std::string_view key) override {
    std::optional<std::string> value{std::in_place};
    database_->use(tenancy_, [&](rocks::DB& db) {
      rocks::Status status = db.Get({}, std::string{tenancy_.prefix}.append(key), &*value);
      if (!status.IsNotFound()) return status;
      value.reset();
      return rocks::Status::OK();
    });
    return value;
  }

  void write(std::span<const state_change> changes, std::string_view checkpoint) override {
    rocks::WriteBatch batch;
    require(batch.Put(tenancy_.prefix, checkpoint));
    std::string key;
    for (const state_change* change : last_of_each_key(changes)) {
      key.assign(tenancy_.prefix).append(change->key);
      require(change->value ? batch.Put(key, *change->value) : batch.Delete(key));
    }
    database_->write(tenancy_, batch);
  }

  void clear() override {
    // Every write leaves a checkpoint. A needless range deletion would slow all reads down.
    if (!get("")) return;
    std::string end = tenancy_.prefix;
    ++end.back();
    rocks::WriteBatch batch;
    require(batch.DeleteRange(tenancy_.prefix, end));
    database_->write(tenancy_, batch);
  }

 private:
  const std::shared_ptr<database> database_;
  const database::tenancy tenancy_;
};

void check(const std::filesystem::path& directory, const options& tuning) {
  std::vector<std::string> problems;
  if (directory.empty()) problems.emplace_back("RocksDB needs a directory, but the path is empty");
  if (tuning.memory < least_memory) {
    problems.push_back(fmt::format("RocksDB's memory must be at least {} bytes, not {}", least_memory, tuning.memory));
  }
  if (tuning.flush_interval.count() < 0) {
    problems.push_back(
        fmt::format("RocksDB's flush_interval must be 0 or more, not {} ms", tuning.flush_interval.count()));
  }
  if (!problems.empty()) throw settings_error{std::move(problems)};
}

}  // namespace

state_backend state(const std::filesystem::path& directory, const options& tuning) {
  check(directory, tuning);
  const auto open = [root = std::filesystem::absolute(directory), tuning](const state_scope& scope) {
    return std::make_unique<partition_store>(database::at(group_directory(root, scope.group)), scope.source, tuning);
  };
  return {.open = open, .home = state_home::changelog};
}

}  // namespace troupe::rocksdb

// A partition's keys start with `TOPIC/PARTITION/`. That prefix alone is the key of its checkpoint.
#include <fmt/format.h>

#include <troupe/rocksdb.hpp>
#include <troupe/settings.hpp>
#include <vector>

#include "database.hpp"

namespace troupe::rocksdb {
namespace {

constexpr std::size_t least_memory = std::size_t{4} << 20U;

class partition_store final : public state_store {
 public:
  partition_store(std::shared_ptr<database> shared, const topic_partition& source, const options& tuning)
      : database_{std::move(shared)},
        tenancy_{database_->enter(fmt::format("{}/{}/", source.topic, source.partition), tuning)} {}

  ~partition_store() override { database_->leave(tenancy_); }

  std::string checkpoint() override { return get("").value_or(""); }

  std::optional<std::string> get(std::string_view key) override {
    std::optional<std::string> value;
    database_->use(tenancy_, [&](rocks::DB& db) { return tenancy_.cache->get(db, key, value); });
    return value;
  }

  void write(std::span<const state_change> changes, std::string_view checkpoint) override {
    database_->write(tenancy_, changes, checkpoint);
  }

  void clear() override {
    database_->use(tenancy_, [&](rocks::DB& db) { return tenancy_.cache->clear(db); });
  }

  std::vector<std::string> keys(std::string_view first, std::string_view end, std::size_t most) override {
    std::vector<std::string> found;
    database_->use(tenancy_, [&](rocks::DB& db) { return tenancy_.cache->list_keys(db, first, end, most, found); });
    return found;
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

#include "testing/cluster/fake_disk.hpp"

#include <stdexcept>
#include <utility>

namespace troupe::testing {

class fake_disk::store final : public state_store {
 public:
  store(fake_disk& disk, topic_partition source, state_home home, store_hook hook)
      : disk_{disk}, source_{std::move(source)}, hook_{std::move(hook)} {
    call("open " + std::to_string(source_.partition));
    const std::lock_guard lock{guard_->mutex};
    if (home == state_home::changelog && !guard_->caches_in_use.insert(source_).second) {
      throw std::runtime_error{"an earlier store has the partition"};
    }
    owner_ = ++own().owner;
  }
  explicit store(std::unique_ptr<fake_disk> disk, topic_partition source)
      : store{*disk, std::move(source), state_home::changelog, nullptr} {
    own_disk_ = std::move(disk);
  }
  store(const store&) = delete;
  store& operator=(const store&) = delete;
  store(store&&) = delete;
  store& operator=(store&&) = delete;
  ~store() override {
    const std::lock_guard lock{guard_->mutex};
    guard_->caches_in_use.erase(source_);
  }

  std::string checkpoint() override {
    const std::lock_guard lock{guard_->mutex};
    return own().checkpoint;
  }

  std::optional<std::string> get(std::string_view key) override {
    call("get");
    const std::lock_guard lock{guard_->mutex};
    const auto found = own().values.find(key);
    return found == own().values.end() ? std::nullopt : std::optional{found->second};
  }

  void write(std::span<const state_change> changes, std::string_view checkpoint) override {
    call("write");
    apply(changes, checkpoint);
    call("written");
  }

  void clear() override {
    const std::lock_guard lock{guard_->mutex};
    own() = {.values = {}, .checkpoint = {}, .owner = owner_};
  }

  std::vector<std::string> keys(std::string_view first, std::string_view end, std::size_t most) override {
    call("keys");
    const std::lock_guard lock{guard_->mutex};
    std::vector<std::string> found;
    for (auto each = own().values.lower_bound(first); each != own().values.lower_bound(end) && found.size() < most;
         ++each) {
      found.push_back(each->first);
    }
    return found;
  }

 private:
  void call(const std::string& name) const {
    if (disk_.on_call) disk_.on_call(name);
    if (hook_) hook_(name);
  }

  void apply(std::span<const state_change> changes, std::string_view checkpoint) {
    const std::lock_guard lock{guard_->mutex};
    contents& stored = own();
    if (stored.owner != owner_) throw std::runtime_error{"fenced"};
    for (const auto& [key, value] : changes) {
      stored.values.erase(key);
      if (value) stored.values[key] = *value;
    }
    stored.checkpoint = checkpoint;
    if (disk_.on_write) disk_.on_write(changes);
  }

  contents& own() { return disk_.partitions[source_]; }

  std::unique_ptr<fake_disk> own_disk_;
  fake_disk& disk_;
  std::shared_ptr<guard> guard_ = disk_.guard_;
  topic_partition source_;
  store_hook hook_;
  int owner_ = 0;
};

state_backend fake_disk::backend(state_home home, const store_hook& hook) {
  return {
      [this, home, hook](const state_scope& scope) { return std::make_unique<store>(*this, scope.source, home, hook); },
      home};
}

std::unique_ptr<state_store> fake_disk::open_alone(const topic_partition& source) {
  return std::make_unique<store>(std::make_unique<fake_disk>(), source);
}

}  // namespace troupe::testing

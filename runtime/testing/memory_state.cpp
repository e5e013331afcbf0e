// The test kit's state store.
#include <map>
#include <mutex>
#include <troupe/testing.hpp>

namespace troupe::testing {
namespace {

// It starts empty, so all of the changelog is read into it.
class memory_store final : public state_store {
 public:
  std::string checkpoint() override { return {}; }
  void clear() override {
    const std::lock_guard lock{mutex_};
    values_.clear();
  }

  std::optional<std::string> get(std::string_view key) override {
    const std::lock_guard lock{mutex_};
    const auto found = values_.find(key);
    return found == values_.end() ? std::nullopt : std::optional{found->second};
  }

  void write(std::span<const state_change> changes, std::string_view /*checkpoint*/) override {
    const std::lock_guard lock{mutex_};
    for (const auto& [key, value] : changes) {
      if (value) {
        values_[key] = *value;
      } else {
        values_.erase(key);
      }
    }
  }

 private:
  std::mutex mutex_;
  std::map<std::string, std::string, std::less<>> values_;
};

}  // namespace

state_backend state_in_memory() {
  return {[](const state_scope& /*any*/) { return std::make_unique<memory_store>(); }, state_home::changelog};
}

}  // namespace troupe::testing

// Stores in memory that outlast a consumer, with faults to inject.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <stdexcept>
#include <string>
#include <troupe/troupe.hpp>
#include <vector>

namespace troupe::test {

struct database_down : std::runtime_error {
  database_down() : std::runtime_error{"the database is down"} {}
};
struct deadlock : std::runtime_error {
  deadlock() : std::runtime_error{"a deadlock"} {}
};

/// A database with an inbox and one table of the handler's.
struct memory_database {
  struct contents {
    std::map<std::string, std::string> ids;  // With their outboxes.
    std::vector<std::string> rows;
  };

  class connection final : public inbox_store {
   public:
    explicit connection(memory_database& database) : database_{database} {}

    std::vector<inbox_claim> claim(std::span<const std::string> ids) override {
      database_.on_call("claim");
      kept_ = {};
      std::vector<inbox_claim> answers;
      for (const std::string& id : ids) {
        const auto found = database_.stored.ids.find(id);
        answers.push_back(id == database_.busy_id ? inbox_claim{inbox_claim::kind::busy}
                          : found == database_.stored.ids.end()
                              ? inbox_claim{}
                              : inbox_claim{inbox_claim::kind::duplicate, found->second});
      }
      return answers;
    }
    void keep(const std::string& id, std::string_view outbox) override {
      database_.on_call("keep");
      kept_.ids[id] = outbox;
      for (std::string& each : std::exchange(rows, {})) kept_.rows.push_back(std::move(each));
    }
    void undo() override {
      database_.on_call("undo");
      rows.clear();
    }
    void commit() override {
      database_.on_commit(kept_);
      database_.stored.ids.merge(kept_.ids);
      for (std::string& each : kept_.rows) database_.stored.rows.push_back(std::move(each));
      ++database_.commits;
      database_.on_call("committed");
    }
    void rollback() override { rows.clear(); }
    void forget_outboxes(std::span<const std::string> ids) override {
      database_.on_call("forget");
      for (const std::string& id : ids) database_.stored.ids.at(id).clear();
    }
    bool prune() override { return --database_.pruning_left > 0; }
    [[nodiscard]] store_fault diagnose(const std::exception_ptr& error) const override {
      const auto kind = errors{}.on<database_down>(directive::wait).on<deadlock>(directive::retry).find(error);
      if (!kind) return store_fault::none;
      return kind == directive::wait ? store_fault::unavailable : store_fault::conflict;
    }

    std::vector<std::string> rows;  ///< The running handler's.

   private:
    memory_database& database_;
    contents kept_;
  };

  [[nodiscard]] troupe::inbox inbox(inbox_options options = {}) {
    return {[this](const inbox_scope& given) {
              on_call("open");
              scope = given.group + " " + given.route;
              return std::make_unique<connection>(*this);
            },
            std::move(options)};
  }
  static void insert(context& ctx, std::string_view row) {
    dynamic_cast<connection&>(ctx.inbox()).rows.emplace_back(row);
  }

  contents stored;
  std::string scope;
  std::string busy_id;
  int commits = 0;
  int pruning_left = 0;
  std::function<void(const std::string&)> on_call = [](const std::string& /*name*/) {};
  std::function<void(const contents&)> on_commit = [](const contents& /*kept*/) {};
};

/// State stores of either home.
struct memory_disk {
  struct contents {
    std::map<std::string, std::string> values;
    std::string checkpoint;
    int owner = 0;
  };

  class store final : public state_store {
   public:
    store(memory_disk& disk, contents& own) : disk_{disk}, own_{own}, owner_{++own.owner} {}

    std::string checkpoint() override { return own_.checkpoint; }
    std::optional<std::string> get(std::string_view key) override {
      disk_.on_call("get");
      const auto found = own_.values.find(std::string{key});
      return found == own_.values.end() ? std::nullopt : std::optional{found->second};
    }
    void write(std::span<const state_change> changes, std::string_view checkpoint) override {
      disk_.on_call("write");
      if (own_.owner != owner_) throw std::runtime_error{"fenced"};
      for (const auto& [key, value] : changes) {
        own_.values.erase(key);
        if (value) own_.values[key] = *value;
      }
      own_.checkpoint = checkpoint;
      disk_.changes += changes.size();
      disk_.on_call("written");
    }
    void clear() override { own_ = {.values = {}, .checkpoint = {}, .owner = owner_}; }

   private:
    memory_disk& disk_;
    contents& own_;
    int owner_;
  };

  [[nodiscard]] state_backend backend(state_home home) {
    return {[this](const state_scope& scope) {
              on_call("open " + std::to_string(scope.source.partition));
              return std::make_unique<store>(*this, partitions[scope.source]);
            },
            home};
  }

  std::map<topic_partition, contents> partitions;
  std::size_t changes = 0;
  std::function<void(const std::string&)> on_call = [](const std::string& /*name*/) {};
};

/// For `on_call`: throws `Error` from the call of this name while `broken` is above 0, and counts it down.
template <class Error = database_down>
std::function<void(const std::string&)> failing(std::string call, int& broken) {
  return [call = std::move(call), &broken](const std::string& name) {
    if (name != call || broken <= 0) return;
    --broken;
    throw Error{};
  };
}

}  // namespace troupe::test

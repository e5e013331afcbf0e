#include "testing/cluster/fake_database.hpp"

#include <algorithm>
#include <iterator>
#include <troupe/supervision.hpp>
#include <utility>

namespace troupe::testing {

class fake_database::connection final : public inbox_store {
 public:
  connection(fake_database& database, inbox_scope scope, store_hook hook)
      : database_{database}, scope_{std::move(scope)}, hook_{std::move(hook)} {
    call("open");
  }
  connection(const connection&) = delete;
  connection& operator=(const connection&) = delete;
  connection(connection&&) = delete;
  connection& operator=(connection&&) = delete;
  ~connection() override { end(); }

  std::vector<inbox_claim> claim(std::span<const std::string> ids) override {
    call("claim");
    expires_ = database_.clock() + scope_.deadline + std::chrono::seconds{1};
    std::vector<inbox_claim> answers;
    std::ranges::transform(ids, std::back_inserter(answers), [this](const std::string& id) { return answer_for(id); });
    return answers;
  }
  void insert(std::string_view row) {
    check_alive();
    running_.emplace_back(row);
  }
  void keep(const std::string& id, std::string_view outbox) override {
    call("keep");
    check_alive();
    kept_.ids[id] = outbox;
    std::ranges::move(std::exchange(running_, {}), std::back_inserter(kept_.rows));
  }
  void undo() override {
    call("undo");
    running_.clear();
  }
  void commit() override {
    call("commit");
    check_alive();
    if (database_.on_commit) database_.on_commit(kept_);
    for (const auto& [id, outbox] : kept_.ids) database_.by_age_.emplace(database_.clock(), id);
    database_.stored.ids.merge(kept_.ids);
    std::ranges::move(kept_.rows, std::back_inserter(database_.stored.rows));
    end();
    call("committed");
  }
  void rollback() override { end(); }

  void forget_outboxes(std::span<const std::string> ids) override {
    call("forget");
    for (const std::string& id : ids) {
      if (const auto found = database_.stored.ids.find(id); found != database_.stored.ids.end()) found->second.clear();
    }
  }
  // One id a call, so that the caller must ask again.
  bool prune() override {
    call("prune");
    auto& by_age = database_.by_age_;
    const auto is_due = [&] { return !by_age.empty() && by_age.begin()->first + scope_.retention < database_.clock(); };
    if (is_due()) database_.stored.ids.erase(by_age.extract(by_age.begin()).mapped());
    return is_due();
  }

  [[nodiscard]] store_fault diagnose(const std::exception_ptr& error) const override {
    const auto kind = errors{}.on<database_down>(directive::wait).on<deadlock>(directive::retry).find(error);
    if (!kind) return store_fault::none;
    return kind == directive::wait ? store_fault::unavailable : store_fault::conflict;
  }

 private:
  void call(const std::string& name) const {
    if (database_.on_call) database_.on_call(name);
    if (hook_) hook_(name);
  }

  inbox_claim answer_for(const std::string& id) {
    if (const auto seen = database_.stored.ids.find(id); seen != database_.stored.ids.end()) {
      return {inbox_claim::kind::duplicate, seen->second};
    }
    connection*& holder = (*locks_)[id];
    if (holder != nullptr && !holder->has_expired()) return {inbox_claim::kind::busy};
    holder = this;
    return {};
  }

  [[nodiscard]] bool has_expired() const { return database_.clock() > expires_; }
  void check_alive() const {
    if (has_expired()) throw database_down{};
  }

  void end() {
    running_.clear();
    kept_ = {};
    std::erase_if(*locks_, [this](const auto& entry) { return entry.second == this; });
  }

  fake_database& database_;
  std::shared_ptr<lock_table> locks_ = database_.locks_;
  inbox_scope scope_;
  store_hook hook_;
  timestamp expires_;
  contents kept_;
  std::vector<std::string> running_;  // The rows of the handler that is running.
};

inbox fake_database::inbox(inbox_options options, const store_hook& hook) {
  return {[this, hook](const inbox_scope& scope) { return std::make_unique<connection>(*this, scope, hook); },
          std::move(options)};
}

void fake_database::insert(context& ctx, std::string_view row) { dynamic_cast<connection&>(ctx.inbox()).insert(row); }

}  // namespace troupe::testing

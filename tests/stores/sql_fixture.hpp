// What the tests of both SQL stores share.
#pragma once

#include <fmt/format.h>

#include <chrono>
#include <functional>
#include <memory>
#include <random>
#include <stdexcept>
#include <string>
#include <troupe/troupe.hpp>
#include <vector>

namespace troupe::test {

using namespace std::chrono_literals;

/// Each database starts with this table. A row stands for a handler's effect.
inline constexpr const char* create_effects = "CREATE TABLE effects (name text CHECK (name <> 'bad'))";

inline std::string effect(std::string_view name) { return fmt::format("INSERT INTO effects VALUES ('{}')", name); }

inline std::string unique_name() { return fmt::format("t{:08x}", std::random_device{}()); }

inline inbox_scope usual_scope() { return {"group", "route", 24h, 60s}; }

/// One connection of an inbox, and a context that leads to it, as a handler's does.
template <class Database>
class owner final : public context {
 public:
  explicit owner(const Database& database, const inbox_scope& scope = usual_scope())
      : store_{database.inbox().open(scope)} {}

  inbox_store* operator->() { return store_.get(); }

  /// The answers as words, with any outbox after a colon.
  std::string claim(const std::vector<std::string>& ids) {
    std::vector<std::string> words;
    for (const inbox_claim& answer : store_->claim(ids)) {
      const bool granted = answer.what == inbox_claim::kind::granted;
      words.emplace_back(granted ? "granted" : answer.what == inbox_claim::kind::busy ? "busy" : "duplicate");
      if (!answer.outbox.empty()) words.back() += ":" + answer.outbox;
    }
    return fmt::to_string(fmt::join(words, " "));
  }

  /// Runs a statement as a handler would.
  void run(const std::string& sql) { Database::run(*this, sql); }

  /// A handler that succeeds, with an effect named after its id.
  void handle(const std::string& id, std::string_view outbox = {}) {
    run(effect(id));
    store_->keep(id, outbox);
  }

  /// What the store says of the exception that `action` throws, or "no exception".
  std::string fault_of(const std::function<void()>& action) {
    try {
      action();
      return "no exception";
    } catch (...) {
      const store_fault fault = store_->diagnose(std::current_exception());
      return fault == store_fault::none ? "none" : fault == store_fault::conflict ? "conflict" : "unavailable";
    }
  }

  /// Likewise for a handler's statement.
  std::string fault_of(const std::string& sql) {
    return fault_of([&] { run(sql); });
  }

  [[nodiscard]] inbox_store& inbox() override { return *store_; }

 private:
  [[noreturn]] static void unused() { throw std::logic_error{"a store uses only context::inbox"}; }
  [[nodiscard]] const troupe::record& record() const noexcept override { unused(); }
  [[nodiscard]] int attempt() const noexcept override { unused(); }
  [[nodiscard]] std::stop_token stop_token() const noexcept override { unused(); }
  void log(log_level /*level*/, std::string_view /*text*/) const override { unused(); }
  [[nodiscard]] troupe::state& state() override { unused(); }
  void add_output(output /*made*/) override { unused(); }
  void add_item(const detail::sink_spec& /*sink*/, std::shared_ptr<const void> /*item*/,
                std::size_t /*size*/) override {
    unused();
  }

  std::unique_ptr<inbox_store> store_;
};

}  // namespace troupe::test

#include <fmt/core.h>

#include "actors/director/messages.hpp"
#include "actors/table_watcher/messages.hpp"
#include "core/table/table_rows.hpp"

namespace troupe::core {
namespace {

constexpr std::chrono::milliseconds between_looks_while_loading{20};

class table_watcher final : public actor {
 public:
  explicit table_watcher(plan_ptr plan) : plan_{std::move(plan)} {}

  [[nodiscard]] time_point next_wake() const override { return next_look_; }

 private:
  void on_start(turn& /*t*/) override {}
  void on_message(const message& /*mail*/, turn& /*t*/) override {}

  void advance(turn& t) override {
    if (t.now < next_look_) return;
    bool are_loaded = true;
    for (const auto& table : plan_->tables) are_loaded = publish(*table, t) && are_loaded;
    if (are_loaded && !std::exchange(is_ready_, true)) announce_ready(t);
    next_look_ = t.now + (is_ready_ ? publication_interval : between_looks_while_loading);
  }

  // Returns whether it is loaded.
  static bool publish(const detail::table_spec& table, turn& t) {
    table_snapshot shown = table.rows->describe(t.now);
    shown.topic = table.topic;
    t.send(ports::monitor, shown);
    if (shown.bytes <= table.options.bytes) return shown.age.has_value();
    t.send(registered::director,
           shut_down{fmt::format("the table {} takes more than {} bytes; raise its table_options::bytes", table.topic,
                                 table.options.bytes)});
    return false;
  }

  plan_ptr plan_;
  time_point next_look_{};
  bool is_ready_ = false;
};

}  // namespace

std::unique_ptr<actor> make_table_watcher(plan_ptr plan) { return std::make_unique<table_watcher>(std::move(plan)); }

}  // namespace troupe::core

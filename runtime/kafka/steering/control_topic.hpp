// A connection to a group's control topic, for members and commands.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <variant>

#include "core/steering/group_view.hpp"
#include "kafka/client/properties.hpp"

namespace troupe::kafka {

/// Which control topic, and how to reach it.
struct control_address {
  std::string topic;
  properties consumer;
  properties producer;
};

/// It joins no group, logs nothing, and connects only for what it is asked. Calls throw `std::runtime_error` with the
/// cause. One thread uses it at a time.
class control_topic {
 public:
  /// What the brokers say of the topic.
  struct finding {
    core::control_access access;  ///< `reading` if it is there; never `following`.
    std::string problem{};        ///< Why it is `unknown` or `unavailable`.
    bool timed_out = false;       ///< A broker took the request, so more time may help.
  };
  /// All orders so far have been read.
  struct orders_read {};
  /// A batch was passed over.
  struct batch_damaged {
    std::string problem;
  };
  /// This user may see the topic, but not read it.
  struct reading_refused {
    std::string problem;
  };
  using event = std::variant<std::monostate, core::control_record, orders_read, batch_damaged, reading_refused>;

  explicit control_topic(control_address address);
  control_topic(const control_topic&) = delete;
  control_topic& operator=(const control_topic&) = delete;
  control_topic(control_topic&&) = delete;
  control_topic& operator=(control_topic&&) = delete;
  ~control_topic();

  /// Never makes a broker create the topic.
  [[nodiscard]] finding look(std::chrono::milliseconds timeout);
  /// Whether `look` was answered by the embedded broker, which cannot create the topic.
  [[nodiscard]] bool is_embedded();
  /// Those of every topic that this user may see; none if the brokers do not answer in time.
  [[nodiscard]] std::map<std::string, std::int32_t> count_all_partitions(std::chrono::milliseconds timeout);
  /// The partition counts of those `topics` that the brokers describe in time.
  [[nodiscard]] std::map<std::string, std::int32_t> count_partitions(const std::set<std::string>& topics,
                                                                     std::chrono::milliseconds timeout);

  /// Reads all orders, and the summaries from now on. Call it once, after `look` has found the topic.
  void start_reading();
  /// Empty if nothing comes within `wait`.
  [[nodiscard]] event poll(std::chrono::milliseconds wait);

  /// Never blocks. If it fails, a later call throws.
  void post(const core::control_record& record);
  /// Waits up to `timeout` until all that was posted is written.
  void flush(std::chrono::milliseconds timeout);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

/// This user may not write the control topic.
struct writing_refused : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Creates the topic if it is missing, with the replication of `model` if that exists. Throws `std::runtime_error`,
/// also if the topic is there and would forget orders. Gives up soon after `closing` is set.
void provide_control_topic(const control_address& address, const std::string& model, const std::atomic<bool>& closing);

}  // namespace troupe::kafka

// Entities and tables, with the user's types hidden. Not part of the API.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <troupe/detail/instance.hpp>
#include <troupe/options.hpp>
#include <typeindex>
#include <vector>

namespace troupe {

/// Names one entity of any type. It can be kept in state, to answer later.
struct entity_address {
  std::string type{};  ///< The name under which its type was declared.
  std::string id{};    ///< Its id.

  /// Compares both.
  friend bool operator==(const entity_address&, const entity_address&) = default;
};

/// A timer that has not fired, as a query shows it.
struct pending_timer {
  std::string name{};     ///< The name that it was set under.
  timestamp due{};        ///< It does not fire before.
  std::string message{};  ///< The name of its message's type.
};

/// What has been committed for one entity.
template <class State>
struct query_result {
  std::optional<State> state{};         ///< Nothing if it has none.
  std::vector<pending_timer> timers{};  ///< The earliest first.
  std::string may_be_stale{};           ///< Why something newer may have been committed; empty if nothing was.
};

namespace core {
class table_rows;
struct consumer_plan;
}  // namespace core

namespace detail {

/// Something stored cannot be read by this build. The record waits and uses no attempt, and other lanes go on.
class unreadable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A message as its codec has written it.
struct encoded_message {
  std::string_view name;
  std::string bytes;
};

/// A topic that feeds a type of entity.
struct source_spec {
  std::vector<std::string> topics;
  std::function<void(const record&, context&)> forward;
  std::optional<route_options> options;
};

/// A declared type of entity.
struct entity_spec {
  entity_spec(std::string named, std::type_index of_class, instance_factory builder, route_options given)
      : name{std::move(named)}, type{of_class}, build{std::move(builder)}, options{std::move(given)} {}

  std::string name;
  std::type_index type;
  instance_factory build;
  route_options options;
  std::vector<std::string_view> messages{};
  std::vector<std::type_index> message_types{};  ///< In the same order.
  std::vector<source_spec> sources{};

  std::mutex mutex{};  ///< For the two below.
  bool sealed = false;
  std::weak_ptr<const core::consumer_plan> running{};

  /// Throws `std::logic_error` after the start.
  void add(source_spec source);
  /// Blocks. Throws `std::logic_error` before the start, and `std::runtime_error` if it cannot tell.
  [[nodiscard]] query_result<std::string> query(std::string_view id);
};

/// One message's call of one entity. What it changes takes effect only if the attempt succeeds.
class entity_call : public pinned {
 public:
  [[nodiscard]] virtual context& attempt() = 0;
  [[nodiscard]] virtual std::string_view type() const = 0;
  [[nodiscard]] virtual std::string_view id() const = 0;
  [[nodiscard]] virtual const std::optional<entity_address>& sender() const = 0;
  [[nodiscard]] virtual const std::optional<std::string>& state() const = 0;
  virtual void set_state(std::string bytes) = 0;
  virtual void erase() = 0;
  virtual void set_timer(std::string_view name, timestamp due, encoded_message message) = 0;
  virtual bool cancel_timer(std::string_view name) = 0;
  virtual void tell(std::type_index type, std::string_view id, const encoded_message& message) = 0;
  virtual void tell(const entity_address& receiver, const encoded_message& message) = 0;
};

/// Calls the `on` for the message with this index in `entity_spec::messages`. Returns nothing if that does.
using entity_receiver = std::function<std::optional<outcome>(std::size_t index, std::string_view bytes, entity_call&)>;

/// Runs the attempt's record, which is from a mailbox.
std::optional<outcome> deliver(context& attempt, const entity_receiver& receive);
/// Writes a source's record to a mailbox.
void forward(context& attempt, std::type_index type, std::string_view id, const encoded_message& message);

/// A declared table.
struct table_spec {
  table_spec(std::string name, table_options given);

  /// Throws `unreadable` until the table is loaded.
  [[nodiscard]] std::optional<std::string> find(std::string_view key) const;

  std::string topic;
  table_options options;
  std::shared_ptr<core::table_rows> rows;
};

}  // namespace detail
}  // namespace troupe

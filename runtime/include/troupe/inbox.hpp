// Idempotent handlers: a route's inbox skips a record whose id it has seen. docs/guide/inbox.md is the manual.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <troupe/detail/pinned.hpp>
#include <troupe/record.hpp>
#include <variant>
#include <vector>

namespace troupe {

/// A record's id is the value of its last header of this name.
struct id_header {
  std::string name = "message-id";  ///< The header's name.
};

/// A record's id is its topic's id, its partition and its offset. That catches redelivery, but not a producer's
/// repeats.
struct id_coordinates {};

/// Gives a record's id, or nothing. Several threads call it at once.
using id_function = std::function<std::optional<std::string>(const record&)>;

/// A record whose id is longer, empty or missing is out of attempts at once.
inline constexpr std::size_t longest_id = 1'024;

/// How an inbox tells records apart, and for how long. New fields are only ever added at the end.
struct inbox_options {
  /// Where a record's id comes from.
  std::variant<id_header, id_function, id_coordinates> id{};
  /// How long an id is remembered. Keep it above the topic's retention.
  std::chrono::milliseconds retention = std::chrono::days{14};
  /// Names the route in the store. Left empty, it is the route's topics joined by commas, or its pattern.
  std::string name{};
};

/// Whose ids a store keeps. Another group or route has its own.
struct inbox_scope {
  std::string group;                    ///< The `group.id`.
  std::string route;                    ///< See `inbox_options::name`.
  std::chrono::milliseconds retention;  ///< How long to remember an id.
  std::chrono::milliseconds deadline;   ///< The route's. A transaction that lasts longer has been given up.
};

/// What a store knows of an id.
struct inbox_claim {
  /// The three answers.
  enum class kind : std::uint8_t {
    granted,    ///< It is new, and nobody else can claim it until this transaction ends.
    duplicate,  ///< It was handled before.
    busy,       ///< Someone else has claimed it and not finished. The record waits.
  };

  kind what = kind::granted;  ///< Which answer it is.
  std::string outbox{};       ///< For a duplicate: what `keep` was given, until `forget_outboxes`.
};

/// What an exception says about a store.
enum class store_fault : std::uint8_t {
  none,         ///< Nothing: the route's `on_error` decides.
  unavailable,  ///< It is out of reach. Records wait and use no attempts, and a new connection is opened.
  conflict,     ///< A deadlock, a lock timeout or a serialization failure. Records run again, and use no attempts.
};

/// One connection to the place where ids are kept; implement it to add a database. One thread uses it at a time. A
/// transaction is `claim`; then, for some or all of the granted ids, the handler's call and either `keep` or `undo`;
/// then `commit`. Any member may throw, and `rollback` follows unless it was `keep`, which `undo` follows. Ids and
/// outboxes may have any bytes. Destroying it rolls back.
class inbox_store : private detail::pinned {
 public:
  ~inbox_store() override = default;

  /// Begins a transaction and answers for each id, in order. No id repeats.
  [[nodiscard]] virtual std::vector<inbox_claim> claim(std::span<const std::string> ids) = 0;
  /// The handler has succeeded. Its work, this id and its outputs, which may be empty, are to commit together. Throws
  /// if the work cannot, as after a failed statement that the handler caught.
  virtual void keep(const std::string& id, std::string_view outbox) = 0;
  /// Takes back the handler's work since the last `claim`, `keep` or `undo`, and nothing else.
  virtual void undo() = 0;
  /// Makes what was kept durable, and frees the other granted ids.
  virtual void commit() = 0;
  /// Ends the transaction, if any, with no effect. A store that cannot take the handler's work back commits instead.
  virtual void rollback() = 0;

  /// Kafka has these ids' outputs. The ids stay. It is called outside a transaction.
  virtual void forget_outboxes(std::span<const std::string> ids) = 0;
  /// Deletes some of the ids that are older than the retention, outside a transaction. Returns whether more are left.
  [[nodiscard]] virtual bool prune() = 0;

  /// Judges an exception from one of these members or from the handler.
  [[nodiscard]] virtual store_fault diagnose(const std::exception_ptr& error) const = 0;
};

/// For `route_options::inbox`. Each store has a function that makes one, such as `troupe::postgres::inbox`.
struct inbox {
  /// Connects, and creates what is missing. Several threads call it at once. While it throws, records wait.
  std::function<std::unique_ptr<inbox_store>(const inbox_scope&)> open{};
  /// Ids and their retention.
  inbox_options options{};
  /// The most records that share a transaction.
  std::size_t largest_transaction = 1'000;
};

}  // namespace troupe

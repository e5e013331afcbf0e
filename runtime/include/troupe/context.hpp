// What a handler can do during one attempt at one record.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <string_view>
#include <troupe/detail/block_cache.hpp>
#include <troupe/detail/pinned.hpp>
#include <troupe/observer.hpp>
#include <troupe/outcome.hpp>
#include <troupe/record.hpp>
#include <type_traits>
#include <utility>

namespace troupe {

namespace detail {
struct sink_spec;
}
class inbox_store;
class state;

/// Names a sink that takes `Item`s. Cheap to copy; pass it to the handlers that send to it.
template <class Item>
class sink_ref {
 private:
  friend class context;
  friend class supervision_tree;
  explicit sink_ref(const detail::sink_spec& sink) noexcept : sink_{&sink} {}

  const detail::sink_spec* sink_;
};

/// Thrown by `context::emit` for an output that could never be written: too large, or with an impossible destination.
class invalid_output : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// How much a log line matters.
enum class log_level : std::uint8_t { debug, info, warning, error };

/// One attempt at one record. Outputs leave only if the attempt succeeds, and the record is not committed until they
/// are acknowledged. Use it only until the attempt ends, and from one thread at a time.
class context : private detail::pinned {
 public:
  /// The record, which is how a handler with a decoder gets its key and headers.
  [[nodiscard]] virtual const troupe::record& record() const noexcept = 0;

  /// Which attempt this is, from 1.
  [[nodiscard]] virtual int attempt() const noexcept = 0;

  /// The time of day. In a test, it is the harness's clock.
  [[nodiscard]] virtual timestamp now() const {
    return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  }

  /// Is stopped when the call passes its deadline, its partition is taken away or its actor must stop.
  [[nodiscard]] virtual std::stop_token stop_token() const noexcept = 0;

  /// Writes a line to Troupe's log, with the record's topic, partition, offset and trace.
  virtual void log(log_level level, std::string_view text) const = 0;

  /// The trace that the attempt's outputs carry: its span's, or else the record's. Pass it on in calls to others.
  [[nodiscard]] virtual trace_context trace() const { return {}; }

  /// The state of the record's lane. Throws `settings_error` unless the route has `state`.
  [[nodiscard]] virtual troupe::state& state() = 0;

  /// The connection whose transaction this attempt is in, for functions such as `troupe::postgres::transaction`.
  /// Throws `settings_error` unless the route has an `inbox`.
  [[nodiscard]] virtual inbox_store& inbox() = 0;

  /// Writes a record to Kafka. Never blocks. Throws `invalid_output` if it could never be written.
  void emit(output made) { add_output(std::move(made)); }

  /// Writes a record with this key and value to `topic`. A record's `key()` or `value()` stays null if it was.
  void emit(std::string_view topic, std::string_view key, std::string_view value) {
    add_output({.topic = std::string{topic}, .key = bytes_or_null(key), .value = bytes_or_null(value)});
  }

  /// Writes this attempt's record to `topic`, with its key, value and headers, null or not. It carries `trace()`.
  void forward(std::string_view topic);

  /// Sends an item to a sink. Never blocks. The budget counts it as `sizeof(Item)`, 128 bytes more and, unless it is
  /// trivially copyable, the size of the record's key and value.
  template <class Item>
  void send(sink_ref<Item> sink, std::type_identity_t<Item> item) {
    const std::size_t owned = std::is_trivially_copyable_v<Item> ? 0 : record().key().size() + record().value().size();
    add_item(*sink.sink_, std::allocate_shared<Item>(detail::block_allocator<Item>{}, std::move(item)),
             sizeof(Item) + owned);
  }

 private:
  static std::optional<std::string> bytes_or_null(std::string_view bytes) {
    return bytes.data() == &detail::null_bytes ? std::nullopt : std::optional<std::string>{bytes};
  }

  virtual void add_output(output made) = 0;
  virtual void add_item(const detail::sink_spec& sink, std::shared_ptr<const void> item, std::size_t size) = 0;
};

/// One call with a batch of records. An index is that of the handler's span; a wrong one throws `std::out_of_range`.
class batch_context : private detail::pinned {
 public:
  /// One record's own context, for its outputs.
  [[nodiscard]] virtual context& at(std::size_t index) = 0;

  /// Gives one record an outcome of its own. What the handler returns then applies only to the others.
  virtual void answer(std::size_t index, outcome result) = 0;

  /// As that of each record's context.
  [[nodiscard]] virtual std::stop_token stop_token() const noexcept = 0;
};

}  // namespace troupe

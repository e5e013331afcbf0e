// One blocking connection to Redis.
#pragma once

#include <hiredis/hiredis.h>

#include <chrono>
#include <memory>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>

#include "address.hpp"

namespace troupe::redis {

/// Redis is out of reach, or has refused a command.
class server_error : public std::runtime_error {
 public:
  /// Names the server, but not who logs in.
  server_error(const address& server, std::string_view cause);
};

/// An answer that is not an error.
class reply {
 public:
  /// Takes over what hiredis returned.
  explicit reply(void* taken) : raw_{static_cast<redisReply*>(taken), freeReplyObject} {}

  /// The whole answer.
  [[nodiscard]] const redisReply& whole() const { return *raw_; }
  /// An element of an array. Throws if there is none.
  [[nodiscard]] const redisReply& at(std::size_t index) const;

 private:
  std::unique_ptr<redisReply, void (*)(void*)> raw_;
};

/// The bytes of a string, and none for anything else.
[[nodiscard]] inline std::string_view text_of(const redisReply& part) { return {part.str, part.len}; }

/// Every member throws `server_error`. One thread uses it at a time, and nobody once it has thrown.
class connection {
 public:
  /// Connects, logs in and selects the database. `server` must outlive it.
  connection(const address& server, std::chrono::milliseconds timeout);

  /// Runs one command, whose words may have any bytes.
  reply call(std::span<const std::string_view> words);
  /// False if the server has hung up since the last command. Does not block or throw.
  [[nodiscard]] bool is_open() const noexcept;

 private:
  reply exchange(std::span<const std::string_view> words);
  void send_all(std::string_view bytes);
  void log_in();
  [[noreturn]] void fail_with_errno() const;

  const address* server_;
  std::chrono::milliseconds timeout_;
  std::unique_ptr<redisContext, void (*)(redisContext*)> context_{nullptr, redisFree};
};

}  // namespace troupe::redis

// Stands between clients and Apache Kafka's relayed listener, and can swallow an answer or cut them off.
#pragma once

#include <atomic>
#include <cstdint>
#include <list>
#include <string>
#include <thread>

namespace troupe::test {

/// Listens on loopback where that listener says it is, so only one can exist at a time.
class relay {
 public:
  relay();

  /// For `bootstrap.servers`.
  [[nodiscard]] static std::string bootstrap();
  /// The next request with this API key reaches the broker, and its connection gets no answer ever again.
  void swallow_answer_to(std::int16_t api_key) { doomed_key_ = api_key; }
  /// While it is cut, every connection is closed.
  void cut(bool is_cut = true) { cut_ = is_cut; }
  /// Whether that request has come.
  [[nodiscard]] bool swallowed() const { return doomed_key_ == none; }

 private:
  static constexpr std::int16_t none = -1;

  void carry(int client, const std::stop_token& stop);

  std::atomic<std::int16_t> doomed_key_{none};
  std::atomic<bool> cut_{false};
  std::list<std::jthread> links_;
  std::jthread acceptor_;
};

}  // namespace troupe::test

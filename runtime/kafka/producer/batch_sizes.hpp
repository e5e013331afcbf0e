// Which batch size each topic's records are produced with.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/messages/ports.hpp"

namespace troupe::core {

/// A broker refuses a whole batch that is above its topic's limit, and may then take the next one, out of order.
/// librdkafka has one `batch.size` for a client. So a topic's records wait here until its size is known, and it changes
/// clients only while none of them is on its way.
class batch_sizes {
 public:
  /// Records that may go to the client with this `batch.size`, in order.
  struct sized_order {
    std::size_t size;
    produce_order order;
  };

  void add(produce_order order, time_point now);
  /// The topics whose size must be found out, each once until `learn`.
  [[nodiscard]] std::vector<std::string> take_questions() { return std::exchange(questions_, {}); }
  /// The topic is asked for again if it is still written after `until`.
  void learn(const std::string& topic, std::size_t size, time_point until);
  /// A record that was released has its result. After a failure, the topic may have changed.
  void answered(std::string_view topic, bool failed);
  [[nodiscard]] std::vector<sized_order> release();
  /// Takes all that wait.
  [[nodiscard]] produce_order drop();

 private:
  struct destination {
    produce_order waiting;
    std::optional<std::size_t> size;
    std::size_t size_in_use = 0;
    std::size_t unanswered = 0;
    time_point ask_at{};
  };

  std::map<std::string, destination, std::less<>> topics_;
  std::vector<std::string> questions_;
};

}  // namespace troupe::core

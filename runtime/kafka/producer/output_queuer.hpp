// How outputs get into librdkafka's queues.
#pragma once

#include <functional>
#include <vector>

#include "core/attempt/packed_output.hpp"
#include "kafka/client/handles.hpp"

namespace troupe::kafka {

/// Queues copies of outputs in the order given, and never blocks. It passes them on many at a time where librdkafka
/// can take that, which halves its cost. An output must last until the next `flush`.
class output_queuer {
 public:
  /// Gets an output's `opaque` if it was not queued, in which case no delivery report comes.
  using listener = std::function<void(void*, rd_kafka_resp_err_t)>;

  explicit output_queuer(listener on_refusal) : on_refusal_{std::move(on_refusal)} {}

  /// The delivery report carries `opaque`.
  void add(rd_kafka_t& producer, const core::packed_output& record, void* opaque);
  void flush();

 private:
  listener on_refusal_;
  rd_kafka_t* producer_ = nullptr;
  std::string_view topic_;
  std::vector<rd_kafka_message_t> batch_;
};

}  // namespace troupe::kafka

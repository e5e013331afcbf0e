#include "kafka/tools/batch_writer.hpp"

#include <algorithm>
#include <utility>

#include "kafka/client/connection.hpp"

namespace troupe::kafka {
namespace {

properties for_batches(properties settings, const std::optional<std::string>& transactional_id,
                       std::chrono::milliseconds timeout) {
  settings["enable.idempotence"] = "true";
  settings["message.max.bytes"] = "1000000000";  // The broker decides.
  settings["message.timeout.ms"] = std::to_string(timeout.count());
  if (transactional_id) {
    settings["transactional.id"] = *transactional_id;
    settings["transaction.timeout.ms"] = std::to_string(timeout.count());
    settings.erase("socket.timeout.ms");  // librdkafka derives it from that.
  }
  return without_auto_creation(std::move(settings));
}

bool means_replaced(rd_kafka_resp_err_t error) {
  return error == RD_KAFKA_RESP_ERR__FENCED || error == RD_KAFKA_RESP_ERR_PRODUCER_FENCED;
}

delivery delivery_of(rd_kafka_resp_err_t error) {
  if (error == RD_KAFKA_RESP_ERR_NO_ERROR) return {};
  return {
      .error = delivery_problem(error),
      .too_large = error == RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE || error == RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE,
      .withdrawn = error == RD_KAFKA_RESP_ERR__PURGE_QUEUE || error == RD_KAFKA_RESP_ERR__PURGE_INFLIGHT ||
                   error == RD_KAFKA_RESP_ERR__STATE};
}

}  // namespace

struct batch_writer::state {
  state(const properties& settings, std::chrono::milliseconds limit)
      : link{RD_KAFKA_PRODUCER, settings}, timeout{limit}, transactional{settings.contains("transactional.id")} {}

  /// Makes one of the calls about transactions, if they are used.
  void transact(const std::function<rd_kafka_error_t*(rd_kafka_t*, int)>& call, std::string_view action) const {
    if (!transactional) return;
    const error_ptr error{call(link.client.get(), in_ms(timeout))};
    check_not_replaced(error);
    if (error) fail(action, rd_kafka_error_string(error.get()));
  }

  void check_not_replaced(const error_ptr& error) const {
    if (!error) return;
    if (means_replaced(rd_kafka_error_code(error.get())) ||
        means_replaced(rd_kafka_fatal_error(link.client.get(), nullptr, 0))) {
      throw writer_replaced{rd_kafka_error_string(error.get())};
    }
  }

  /// Why librdkafka has given up the open transaction, if it has. It tells that only in answer to a call.
  [[nodiscard]] std::optional<delivery> cause_of_abort() const {
    const error_ptr error{transactional ? rd_kafka_begin_transaction(link.client.get()) : nullptr};
    if (!error || rd_kafka_error_txn_requires_abort(error.get()) == 0) return std::nullopt;
    return delivery_of(rd_kafka_error_code(error.get()));
  }

  connection link;
  std::chrono::milliseconds timeout;
  bool transactional;
};

batch_writer::batch_writer(properties settings, const std::optional<std::string>& transactional_id,
                           std::chrono::milliseconds timeout)
    : state_{std::make_unique<state>(for_batches(std::move(settings), transactional_id, timeout), timeout)} {
  state_->transact(rd_kafka_init_transactions, "use transactions");
}

batch_writer::~batch_writer() = default;

void batch_writer::begin() {
  state_->transact([](rd_kafka_t* client, int /*timeout*/) { return rd_kafka_begin_transaction(client); },
                   "begin a transaction");
}

std::vector<delivery> batch_writer::send(std::span<const output> records) {
  rd_kafka_t& client = *state_->link.client;
  std::vector<rd_kafka_resp_err_t> results(records.size(), RD_KAFKA_RESP_ERR__PURGE_QUEUE);
  for (std::size_t index = 0; index < records.size(); ++index) {
    const auto error = produce(client, core::packed_output{records[index]}, &results[index]);
    if (error == RD_KAFKA_RESP_ERR_NO_ERROR) continue;
    results[index] = error;
    break;
  }
  rd_kafka_flush(&client, -1);  // Every record has its own timeout.

  std::vector<delivery> deliveries;
  for (const auto result : results) deliveries.push_back(delivery_of(result));
  const auto first = std::ranges::find(deliveries, true, &delivery::withdrawn);
  if (first != deliveries.end() && std::ranges::none_of(deliveries, &delivery::is_cause)) {
    *first = state_->cause_of_abort().value_or(*first);
  }
  return deliveries;
}

void batch_writer::commit() { state_->transact(rd_kafka_commit_transaction, "commit a transaction"); }

void batch_writer::abort() {
  if (state_->transactional)
    state_->check_not_replaced(
        error_ptr{rd_kafka_abort_transaction(state_->link.client.get(), in_ms(state_->timeout))});
}

}  // namespace troupe::kafka

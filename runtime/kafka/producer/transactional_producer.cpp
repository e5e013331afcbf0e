#include "kafka/producer/transactional_producer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <set>
#include <stdexcept>
#include <thread>

#include "core/attempt/outputs.hpp"
#include "core/formats/dead_letter.hpp"
#include "kafka/consumer/offsets.hpp"
#include "kafka/producer/compression.hpp"
#include "kafka/producer/output_queuer.hpp"
#include "kafka/producer/write_errors.hpp"
#include "workers/within.hpp"

namespace troupe::kafka {
namespace {

using namespace std::chrono_literals;

constexpr int call_timeout_ms = 2'000;
constexpr int abort_timeout_ms = 100;
constexpr auto pause_between_calls = 20ms;

core::failure refusal_of(const core::packed_output& record, const std::string& why) {
  return {core::invalid_output_type,
          fmt::format("its output of {} bytes cannot be written to {}: {}", record.wire_size(), record.topic(), why)};
}

// Whether the errors of a batch's records are each record's own. Kafka gives every invalid one its own reason, but not
// all brokers do. librdkafka has freed those texts by now, so they may be told apart but never read.
bool is_judged_singly(std::span<const rd_kafka_message_t* const> batch) {
  const auto is_innocent = [](const auto* each) { return each->err == RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD; };
  return batch.size() <= 1 || std::ranges::any_of(batch, is_innocent) ||
         rd_kafka_message_produce_errstr(batch.front()) != rd_kafka_message_produce_errstr(batch.back());
}

// The brokers do not say which topic they have refused.
std::string rights_for(std::span<const core::commit_entry> entries) {
  std::set<std::string_view> read;
  std::set<std::string_view> written;
  for (const core::commit_entry& entry : entries) {
    read.insert(entry.source.topic);
    for (const core::pending_output& each : entry.outputs) written.insert(each.record.topic());
  }
  const std::string writes = written.empty() ? "" : fmt::format("WRITE on {}, and ", fmt::join(written, ", "));
  return fmt::format("; this user needs {}READ on {}", writes, fmt::join(read, ", "));
}

std::optional<std::string> fix_for(rd_kafka_resp_err_t error, const std::string& id) {
  switch (error) {
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return fmt::format(
          "this user may not use the transactional id {}; grant it WRITE on the ids that begin with "
          "the group.id",
          id);
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return "transaction.timeout.ms is above the brokers' transaction.max.timeout.ms; lower it";
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
    case RD_KAFKA_RESP_ERR_UNSUPPORTED_VERSION:
      return "these brokers do not support transactions; use Apache Kafka 2.5 or later";
    default:
      return std::nullopt;
  }
}

}  // namespace

transactional_producer::transactional_producer(properties settings, core::plan_ptr plan, reporter& reports,
                                               const std::atomic<bool>& closing)
    : settings_{std::move(settings)},
      plan_{std::move(plan)},
      reports_{reports},
      closing_{closing},
      topics_{settings_, reports, closing} {
  settings_["allow.auto.create.topics"] = "false";
  settings_.erase("message.timeout.ms");          // librdkafka derives it from the transaction's.
  settings_["message.max.bytes"] = "1000000000";  // The topic decides whether a large dead letter fits.
  settings_["batch.size"] = std::to_string(usual_batch_size(settings_));
  // A transaction's records come all at once. And one that begins just after the last is often told to try again.
  settings_.try_emplace("linger.ms", "1");
  settings_.try_emplace("retry.backoff.ms", "10");
}

// After a timeout the outcome is unknown, and only the same call again can tell it.
template <class Call>
void transactional_producer::insist(Call call) {
  while (const error_ptr error{call(client_.get())}) {
    serve_events(0);
    if (rd_kafka_error_is_retriable(error.get()) == 0 || closing_) {
      throw failed{rd_kafka_error_string(error.get()), rd_kafka_error_code(error.get())};
    }
    std::this_thread::sleep_for(pause_between_calls);
  }
}

void transactional_producer::connect() {
  try {
    initialise();
  } catch (const failed& error) {
    if (!hopeless_ && !closing_)
      reports_.log({log_level::error, "cannot begin transactions: " + error.why, "producer"});
  }
}

void transactional_producer::initialise() {
  if (hopeless_) throw failed{*hopeless_};
  if (client_) return;
  try {
    const auto own = std::make_shared<reporter>(reports_);
    conf_ptr conf = output_queuer::make_producer_conf(compresses_ ? with_best_compression(settings_) : settings_);
    client_.reset(own->make_client(RD_KAFKA_PRODUCER, std::move(conf), RD_KAFKA_EVENT_DR).release(),
                  [own](rd_kafka_t* client) { client_ptr{client}.reset(); });
  } catch (const std::runtime_error& error) {
    throw failed{error.what()};
  }
  events_.reset(rd_kafka_queue_get_main(client_.get()));
  try {
    insist([](rd_kafka_t* client) { return rd_kafka_init_transactions(client, call_timeout_ms); });
  } catch (const failed& error) {
    hopeless_ = fix_for(error.code, settings_.at("transactional.id"));
    disconnect();
    throw;
  }
  if (!is_embedded_broker(*client_)) return;
  hopeless_ =
      "troupe.transactions is on, but the embedded broker only pretends to have transactions: it shows aborted "
      "records, stores no offsets and fences nobody; use Apache Kafka";
  throw failed{*hopeless_};
}

rd_kafka_resp_err_t transactional_producer::commit(std::span<const core::commit_entry> entries,
                                                   const group_generation& group, core::commit_answered& answer) {
  std::deque<sent_output> sent;
  bool began = false;
  try {
    if (hopeless_) throw failed{*hopeless_};
    for (const core::commit_entry& entry : entries) {
      core::transaction_ended& end = answer.transactions[entry.source];
      prepare_topics(entry, end);
      for (const core::pending_output& each : entry.outputs) sent.push_back({&each, &entry, &end});
    }
    compress_if_needed(sent);
    initialise();
    began = true;
    insist(rd_kafka_begin_transaction);
    send(sent);
    // Early, since the next rebalance makes the brokers refuse this generation.
    for (list_ptr& offsets : lists_to_commit(entries, plan_->group)) {
      if (!undelivered_) send_offsets(std::move(offsets), group);
    }
    await_deliveries();
    insist([](rd_kafka_t* client) { return rd_kafka_commit_transaction(client, call_timeout_ms); });
    for (const core::commit_entry& entry : entries) answer.taken.push_back(entry.source);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  } catch (const failed& error) {
    if (began) recover();
    const failed cause = std::exchange(undelivered_, std::nullopt).value_or(error);
    answer.error = cause.why;
    if (cause.code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED) answer.error += rights_for(entries);
    answer.metadata_too_large = answer.metadata_too_large || error.code == RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE;
    for (const core::commit_entry& entry : entries) {
      core::transaction_ended& end = answer.transactions[entry.source];
      if (end.error.empty()) end.error = answer.error;
    }
    return error.code;
  }
}

// That spares the other partitions an abort.
bool transactional_producer::foresees_refusal(const core::commit_entry& entry, core::commit_answered& answer) {
  std::vector<core::unwritable_output> found;
  for (std::size_t index = 0; index < entry.outputs.size(); ++index) {
    const auto& [origin, record, kind] = entry.outputs[index];
    if (kind != core::output_kind::emitted || (record.key() && !record.time())) continue;
    heed_limits_of(std::string{record.topic()});
    if (const auto why = core::refusal_in(plan_->foresee(record), record.topic())) {
      found.push_back({index, origin.offset, {core::invalid_output_type, *why}});
    }
  }
  if (found.empty()) return false;
  answer.error = found.front().why.text;
  answer.transactions[entry.source] = {answer.error, true, 0, std::move(found)};
  return true;
}

void transactional_producer::prepare_topics(const core::commit_entry& entry, core::transaction_ended& end) {
  std::string topic;
  for (const core::pending_output& each : entry.outputs) {
    const bool is_copy = each.kind == core::output_kind::dead_letter || each.kind == core::output_kind::retry_copy;
    if (!is_copy && each.record.topic() == topic) continue;
    topic = each.record.topic();
    if (is_copy && std::chrono::steady_clock::now() >= own_topics_[topic].check_at) {
      const core::topic_prepared prepared = topics_.prepare({topic, entry.source.topic});
      if (!prepared.error.empty()) {
        end = {prepared.error, true};
        throw failed{prepared.error};
      }
      own_topics_[topic] = {prepared.partitions, std::chrono::steady_clock::now() + core::between_topic_checks};
    }
    heed_limits_of(topic);
  }
}

// That is slow, so other transactions go back to the user's setting.
void transactional_producer::compress_if_needed(const std::deque<sent_output>& sent) {
  const bool needed = !too_large_.empty() && std::ranges::any_of(sent, [this](const sent_output& each) {
    const auto limit = too_large_.find(each.output->record.topic());
    return limit != too_large_.end() && each.output->record.wire_size() >= limit->second;
  });
  if (std::exchange(compresses_, needed) != needed) disconnect();
}

// Where the limit is not known, a batch that is too large costs only an abort.
void transactional_producer::heed_limits_of(const std::string& topic) {
  core::time_point& look_at = next_looks_[topic];
  if (std::chrono::steady_clock::now() < look_at) return;
  const topic_maker::finding found =
      topics_.prepare_to_write(topic, plan_->model_of(topic), plan_->find_mailbox(topic) != nullptr);
  look_at = std::chrono::steady_clock::now() + found.lifetime();
  plan_->rules->learn(topic, found.limits);
  const std::size_t before = usual_batch_size(settings_);
  if (!found.limits || batch_size_within(found.limits->bytes, before) == before) return;
  settings_["batch.size"] = std::to_string(batch_size_within(found.limits->bytes, before));
  disconnect();
}

void transactional_producer::send(std::deque<sent_output>& all) {
  output_queuer queuer{[this](void* refused, rd_kafka_resp_err_t error) {
    --unreported_;
    refuse(*static_cast<const sent_output*>(refused), error, true);
  }};
  std::deque<core::packed_output> copies;
  unreported_ += all.size();
  for (sent_output& each : all) {
    const std::optional<core::packed_output> copy = adjusted(*each.output);
    queuer.add(*client_, copy ? copies.emplace_back(*copy) : each.output->record, &each);
  }
  queuer.flush();
}

// Makes a dead letter or a retry copy fit its topic.
std::optional<core::packed_output> transactional_producer::adjusted(const core::pending_output& made) const {
  const auto own = made.kind == core::output_kind::emitted ? own_topics_.end() : own_topics_.find(made.record.topic());
  if (own == own_topics_.end()) return std::nullopt;
  output copy = made.record.unpack();
  if (copy.partition >= own->second.partitions) copy.partition.reset();
  const auto limit = too_large_.find(copy.topic);
  if (limit != too_large_.end() && made.record.wire_size() >= limit->second) core::drop_error_text(copy);
  return core::packed_output{copy};
}

// librdkafka applies no timeout while it looks for the group's coordinator, and can stop looking when that broker dies.
void transactional_producer::send_offsets(const std::shared_ptr<rd_kafka_topic_partition_list_t>& offsets,
                                          const group_generation& group) {
  const std::chrono::milliseconds limit{std::stol(settings_.at("transaction.timeout.ms")) + call_timeout_ms};
  insist([&](rd_kafka_t* /*client*/) {
    std::optional<error_ptr> answer = workers::within(limit, [client = client_, offsets, group] {
      return error_ptr{rd_kafka_send_offsets_to_transaction(client.get(), offsets.get(), group.get(), -1)};
    });
    if (answer) return answer->release();
    disconnect();
    undelivered_.reset();  // It would only say that the outputs were purged.
    throw failed{"the group's coordinator was not found within transaction.timeout.ms"};
  });
}

void transactional_producer::await_deliveries() {
  while (unreported_ > 0 && !undelivered_ && !closing_) serve_events(100);
  if (undelivered_ && fault_of(undelivered_->code) == core::write_fault::cluster) {
    // librdkafka tells why it has given a transaction up only in answer to a call.
    const error_ptr cause{rd_kafka_begin_transaction(client_.get())};
    if (rd_kafka_error_txn_requires_abort(cause.get()) != 0) {
      const rd_kafka_resp_err_t code = undelivered_->code;
      undelivered_ = {rd_kafka_error_string(cause.get()), rd_kafka_error_code(cause.get())};
      throw failed{undelivered_->why, code};
    }
  }
  if (undelivered_) throw failed{*undelivered_};
  if (unreported_ > 0) throw failed{"the consumer is stopping"};
}

void transactional_producer::serve_events(int timeout_ms) {
  while (const event_ptr event{rd_kafka_queue_poll(events_.get(), std::exchange(timeout_ms, 0))}) {
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_ERROR && rd_kafka_event_error_is_fatal(event.get()) == 0) {
      reports_.report(rd_kafka_event_error(event.get()), rd_kafka_event_error_string(event.get()));
    }
    if (rd_kafka_event_type(event.get()) == RD_KAFKA_EVENT_DR) take_reports(*event);
  }
}

void transactional_producer::take_reports(rd_kafka_event_t& event) {
  std::vector<const rd_kafka_message_t*> batch;
  while (const rd_kafka_message_t* message = rd_kafka_event_message_next(&event)) batch.push_back(message);
  unreported_ -= batch.size();
  const bool singly = is_judged_singly(batch);
  for (const rd_kafka_message_t* message : batch) {
    const sent_output& reported = *static_cast<const sent_output*>(message->_private);
    if (const rd_kafka_resp_err_t error = delivery_error(*message); error != RD_KAFKA_RESP_ERR_NO_ERROR) {
      refuse(reported, error, singly);
    } else if (reported.output->kind == core::output_kind::changelog) {
      reported.end->changelog_end = std::max(reported.end->changelog_end, message->offset + 1);
    }
  }
}

void transactional_producer::refuse(const sent_output& refused, rd_kafka_resp_err_t error, bool is_judged_singly) {
  const core::packed_output& record = refused.output->record;
  const std::string topic{record.topic()};
  const core::delivery_report report = report_of(0, error);
  const std::size_t size = record.wire_size();
  const bool too_large = report.fault == core::write_fault::too_large;
  if (too_large) largest_refused_ = std::max(largest_refused_, size);
  if (too_large && size >= usual_batch_size(settings_)) {
    std::size_t& least = too_large_.try_emplace(topic, SIZE_MAX).first->second;
    least = std::min(least, size);
  }
  if (report.fault == core::write_fault::cluster || error == RD_KAFKA_RESP_ERR__INVALID_DIFFERENT_RECORD) {
    if (!undelivered_) undelivered_ = {report.error, error};
    return;
  }
  const bool is_hopeless = too_large ? compresses_ : report.fault == core::write_fault::invalid;
  if (is_hopeless && is_judged_singly && refused.output->kind == core::output_kind::emitted) {
    const auto index = static_cast<std::size_t>(refused.output - refused.entry->outputs.data());
    refused.end->unwritable.push_back({index, refused.output->origin.offset, refusal_of(record, report.error)});
  }
  if (std::exchange(refused.end->own_fault, true)) return;
  own_topics_.erase(topic);  // It may have been deleted or changed.
  next_looks_.erase(topic);
  refused.end->error = fmt::format("{} bytes cannot be written to {}: {}", size, topic, report.error);
  undelivered_ = {refused.end->error, error};
}

// No report may be left to come, since each points at a `sent_output`. An abort waits for them, and they are served
// only between its calls.
void transactional_producer::recover() {
  try {
    if (client_) insist([](rd_kafka_t* client) { return rd_kafka_abort_transaction(client, abort_timeout_ms); });
  } catch (const failed&) {
    disconnect();
  }
  // An unwritten record leaves a gap in the producer's sequence numbers, which would fail the next transaction.
  if (unreported_ > 0 || undelivered_) disconnect();
  // A broker refuses a whole batch that is above its topic's limit, and librdkafka does not split it.
  const std::size_t batch_size = usual_batch_size(settings_);
  if (const std::size_t record = std::exchange(largest_refused_, 0); record > 0 && record < batch_size) {
    settings_["batch.size"] = std::to_string(std::max(record, batch_size / 8));
    reports_.log(
        {log_level::warning, "a batch was too large for its topic, so batch.size is now " + settings_["batch.size"]});
    disconnect();
  }
  if (!closing_) connect();  // A new client ends the old one's transaction, which the next reader would wait for.
}

void transactional_producer::disconnect() {
  if (!client_) return;
  rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
  serve_events(0);
  events_.reset();
  client_.reset();
  unreported_ = 0;
}

}  // namespace troupe::kafka

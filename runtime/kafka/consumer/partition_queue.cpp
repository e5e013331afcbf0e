#include "kafka/consumer/partition_queue.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <stdexcept>

namespace troupe::kafka {
namespace {

constexpr std::size_t largest_pop = 512;
constexpr std::int64_t bytes_per_pop = 1 << 20;
// What librdkafka spends on a queued record, beyond what a mailbox does.
constexpr std::int64_t queued_overhead = 128;

core::nullable_bytes bytes_of(const void* data, std::size_t size) {
  if (data == nullptr) return std::nullopt;
  return std::string_view{static_cast<const char*>(data), size};
}

// After one of these, librdkafka may go on with the next batch.
bool is_unreadable(rd_kafka_resp_err_t code) {
  return code == RD_KAFKA_RESP_ERR__BAD_MSG || code == RD_KAFKA_RESP_ERR__BAD_COMPRESSION ||
         code == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED;
}

void copy_into(core::chunk_builder& builder, const rd_kafka_message_t& message) {
  rd_kafka_timestamp_type_t type{};
  const std::int64_t time = rd_kafka_message_timestamp(&message, &type);
  static_assert(static_cast<int>(detail::timestamp_type::log_append_time) == RD_KAFKA_TIMESTAMP_LOG_APPEND_TIME);
  builder.add(message.offset, time, static_cast<detail::timestamp_type>(type), bytes_of(message.key, message.key_len),
              bytes_of(message.payload, message.len));

  rd_kafka_headers_t* headers = nullptr;
  if (rd_kafka_message_headers(&message, &headers) != RD_KAFKA_RESP_ERR_NO_ERROR) return;
  for (std::size_t index = 0; index < rd_kafka_header_cnt(headers); ++index) {
    const char* name = nullptr;
    const void* value = nullptr;
    std::size_t size = 0;
    rd_kafka_header_get_all(headers, index, &name, &value, &size);
    builder.add_header(name, bytes_of(value, size));
  }
}

std::size_t payload_of(const std::vector<message_ptr>& messages) {
  std::size_t bytes = 0;
  for (const message_ptr& each : messages) bytes += each->key_len + each->len;
  return bytes;
}

// Where the epoch that was asked for ends in the leader's log, or -1 if that has none as old. librdkafka tells it only
// in words. Nothing if `error` is not about epochs.
std::optional<std::int64_t> end_of_epoch(std::string_view error) {
  constexpr std::string_view lead = "broker end offset is ";
  const std::size_t at = error.find(lead);
  if (at == std::string_view::npos) return std::nullopt;
  error.remove_prefix(at + lead.size());
  std::int64_t end = 0;
  return absl::SimpleAtoi(std::string{error.substr(0, error.find(' '))}, &end) ? std::optional{end} : std::nullopt;
}

topic_ptr open_topic(rd_kafka_t& client, const std::string& name) {
  topic_ptr topic{rd_kafka_topic_new(&client, name.c_str(), nullptr)};
  if (!topic)
    throw std::runtime_error{fmt::format("cannot read {}: {}", name, rd_kafka_err2str(rd_kafka_last_error()))};
  return topic;
}

}  // namespace

partition_queue::partition_queue(rd_kafka_t& client, const topic_partition& source, std::function<void()> wake,
                                 offset_reset policy)
    : client_{&client},
      source_{std::make_shared<const topic_partition>(source)},
      wake_{std::move(wake)},
      policy_{policy},
      topic_{open_topic(client, source.topic)} {}

partition_queue::~partition_queue() { pause(); }

void partition_queue::ring() {
  rung_ = true;
  wake_();
}

void partition_queue::start(const std::optional<core::progress>& from) {
  pause();
  first_ = from ? std::optional{from->next} : std::nullopt;
  next_ = first_.value_or(-1);
  epoch_ = from ? from->leader_epoch : std::nullopt;
  finished_end_ = from ? from->end() : 0;
  resume();
}

partition_queue::fetched partition_queue::take(const core::load& credit, const route_options& route,
                                               core::chunk_builder& builder) {
  fetched found;
  rung_ = false;
  // librdkafka would wait half a second before it asks where a log begins. Most begin at 0, and `on_lost_position`
  // asks for the others.
  if (!queue_)
    policy_ == offset_reset::earliest ? fetch_from(0) : fetch_by_policy("the group has no offset for it", found);
  bool more = queue_ != nullptr;
  while (more && builder.cost().below(credit) && !builder.full()) {
    const core::load before = builder.cost();
    const core::load left = credit - before;
    const std::int64_t fitting = record_cost_ == 0 ? 1 : std::min(left.bytes, bytes_per_pop) / record_cost_ + 1;
    const std::size_t wanted = std::min(static_cast<std::size_t>(std::min(fitting, left.records)), largest_pop);
    const std::vector<message_ptr> messages = pop(wanted);
    prefetch_.taken(std::ssize(messages));
    counted_ -= std::ssize(messages);
    if (builder.empty()) builder.expect(payload_of(messages), messages.size() < wanted);
    more = std::ranges::all_of(messages, [&](const message_ptr& each) { return absorb(*each, found, builder); }) &&
           messages.size() == wanted;
    if (const core::load taken = builder.cost() - before; taken.records > 0) record_cost_ = taken.bytes / taken.records;
  }
  if (more) rung_ = true;
  if (found.unreadable || found.truncated || found.has_no_position) pause();
  if (!builder.empty()) found.records = builder.finish(source_, &route);
  return found;
}

bool partition_queue::absorb(const rd_kafka_message_t& message, fetched& found, core::chunk_builder& builder) {
  const bool at_end = message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (is_unreadable(message.err)) {
    found.unreadable = rd_kafka_message_errstr(&message);
    if (next_ < 0) first_ = next_ = message.offset;
    return false;
  }
  if (message.err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET) {
    on_lost_position(message, found);
    return false;
  }
  if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR && !at_end) {
    found.errors.emplace_back(message.err,
                              fmt::format("{}: {}", core::to_string(*source_), rd_kafka_message_errstr(&message)));
    return true;
  }
  const bool was_reset = std::exchange(by_policy_, false) && next_ >= 0;
  if (message.offset < next_) {
    if (was_reset) found.truncated = {message.offset, policy_ == offset_reset::earliest};
    return !was_reset;
  }
  if (was_reset && message.offset > next_) found.deleted.push_back({next_, message.offset});

  if (at_end) {  // Transaction markers may lead up to it, which only librdkafka has seen.
    const list_ptr position = as_list();
    rd_kafka_position(client_, position.get());
    const std::int32_t epoch = rd_kafka_topic_partition_get_leader_epoch(position->elems);
    if (position->elems->offset > next_ && !note_epoch(position->elems->offset - 1, epoch, found)) return false;
  } else {
    if (!note_epoch(message.offset, rd_kafka_message_leader_epoch(&message), found)) return false;
    copy_into(builder, message);
  }
  if (!first_) first_ = message.offset;
  // The end of the log may lie beyond the last record: transaction markers and compaction leave gaps.
  next_ = at_end ? message.offset : message.offset + 1;
  found.at_end = at_end;
  found.moved = true;
  return true;
}

// The brokers check only the position. A newer record among those that were finished beyond it has replaced one of
// them.
bool partition_queue::note_epoch(std::int64_t offset, std::int32_t epoch, fetched& found) {
  if (epoch < 0 || epoch <= epoch_) return true;
  if (!epoch_ && offset + 1 < finished_end_) return true;  // Those may be of any epoch, so none can stand for them yet.
  if (epoch_ && offset < finished_end_) {
    found.truncated = {next_, false};
    return false;
  }
  epoch_ = epoch;
  return true;
}

// Left to itself, librdkafka would seek to where the log was cut, and so drop the sound records that it has prefetched.
void partition_queue::on_lost_position(const rd_kafka_message_t& error, fetched& found) {
  const std::string why = rd_kafka_message_errstr(&error);
  const std::optional<std::int64_t> cut = end_of_epoch(why);
  if (cut && *cut >= 0 && *cut < next_) {
    found.truncated = {*cut, false};
  } else if (next_ >= 0 && (cut || error.offset != next_)) {  // It says nothing against this position.
    if (cut && *cut < 0) epoch_.reset();
    fetch_from(next_);
  } else {
    epoch_.reset();
    fetch_by_policy(why, found);
  }
}

void partition_queue::fetch_by_policy(std::string why, fetched& found) {
  if (policy_ == offset_reset::error) {
    found.has_no_position = std::move(why);
    return;
  }
  fetch_from(policy_ == offset_reset::earliest ? RD_KAFKA_OFFSET_BEGINNING : RD_KAFKA_OFFSET_END);
}

// Only a seek has the leader check the epoch. A fetch before that could find the offset out of range, and not where the
// log was cut, so the partition is paused until then. The second seek wakes the fetcher.
void partition_queue::fetch_from(std::int64_t offset) {
  pause();
  paused_ = false;
  // A partition that is stopped while its topic is unknown is replaced, and so is its queue.
  queue_.reset(rd_kafka_queue_get_partition(client_, source_->topic.c_str(), source_->partition));
  ring_on_events(*queue_, *this);
  rung_ = true;
  by_policy_ = offset < 0;
  const bool validates = offset > 0 && epoch_;
  const list_ptr list = as_list();
  if (validates) rd_kafka_pause_partitions(client_, list.get());
  rd_kafka_consume_start(topic_.get(), source_->partition, offset);
  if (!validates) return;
  seek(offset);
  rd_kafka_resume_partitions(client_, list.get());
  seek(offset);
}

void partition_queue::seek(std::int64_t offset) {
  const list_ptr list = as_list();
  list->elems->offset = offset;
  rd_kafka_topic_partition_set_leader_epoch(list->elems, epoch_.value_or(-1));
  const error_ptr never_set{rd_kafka_seek_partitions(client_, list.get(), 0)};
}

std::vector<message_ptr> partition_queue::pop(std::size_t most) {
  std::array<rd_kafka_message_t*, largest_pop> popped{};
  const ssize_t count = rd_kafka_consume_batch_queue(queue_.get(), 0, popped.data(), most);
  return {popped.begin(), popped.begin() + std::max<ssize_t>(0, count)};
}

// A stop makes the prefetch stale, but only popping frees it.
void partition_queue::pause() {
  paused_ = true;
  if (!queue_) return;
  silence(*queue_);
  rd_kafka_consume_stop(topic_.get(), source_->partition);
  while (!pop(largest_pop).empty()) {
  }
  queue_.reset();
  prefetch_ = {};
  counted_ = 0;
}

// With no position, `take` applies the policy, since that may be an error.
void partition_queue::resume() {
  if (!std::exchange(paused_, false)) return;
  next_ >= 0 ? fetch_from(next_) : ring();
}

void partition_queue::move_to(rd_kafka_t& client) {
  const bool was_fetching = !paused_;
  pause();
  topic_ = open_topic(client, source_->topic);
  client_ = &client;
  if (was_fetching) resume();
}

std::int64_t partition_queue::prefetched_bytes(std::int64_t fetched_meanwhile) {
  const std::int64_t count = queued();
  return count * (record_cost_ + queued_overhead) + prefetch_.pinned_bytes(count, fetched_meanwhile);
}

std::int64_t partition_queue::take_arrivals() {
  if (record_cost_ == 0) return 0;
  const std::int64_t count = queued();
  return std::max<std::int64_t>(count - std::exchange(counted_, count), 0) * (record_cost_ + queued_overhead);
}

std::int64_t partition_queue::queued() const {
  return static_cast<std::int64_t>(queue_ ? rd_kafka_queue_length(queue_.get()) : 0);
}

}  // namespace troupe::kafka

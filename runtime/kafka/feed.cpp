#include "kafka/feed.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

namespace troupe::kafka {
namespace {

constexpr std::size_t largest_pop = 512;
constexpr std::int64_t bytes_per_pop = 128 << 10;
// What librdkafka spends on a queued record, beyond what a mailbox does.
constexpr std::int64_t queued_overhead = 128;

core::nullable_bytes bytes_of(const void* data, std::size_t size) {
  if (data == nullptr) return std::nullopt;
  return std::string_view{static_cast<const char*>(data), size};
}

bool has_position(const message_ptr& message) {
  return message->err == RD_KAFKA_RESP_ERR_NO_ERROR || message->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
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

// The first handle of a topic decides its settings, so this must come before any other use of it.
topic_ptr read_from_start(rd_kafka_t& client, const std::string& topic) {
  rd_kafka_topic_conf_t* settings = rd_kafka_default_topic_conf_dup(&client);
  rd_kafka_topic_conf_set(settings, "auto.offset.reset", "earliest", nullptr, 0);
  return topic_ptr{rd_kafka_topic_new(&client, topic.c_str(), settings)};  // It takes the settings.
}

}  // namespace

feed::feed(rd_kafka_t& client, const topic_partition& source, std::function<void()> wake, bool from_start)
    : client_{client},
      source_{std::make_shared<const topic_partition>(source)},
      wake_{std::move(wake)},
      own_settings_{from_start ? read_from_start(client, source.topic) : nullptr},
      queue_{rd_kafka_queue_get_partition(&client, source.topic.c_str(), source.partition)} {
  rd_kafka_queue_forward(queue_.get(), nullptr);
  ring_on_events(*queue_, *this);
}

feed::~feed() {
  silence(*queue_);
  if (paused_) set_paused(false);  // A pause would outlast the assignment.
  discard();
}

void feed::ring() {
  rung_ = true;
  wake_();
}

feed::haul feed::take(const core::load& credit, const route_options& route, core::chunk_builder& builder) {
  haul found;
  rung_ = false;
  bool more = true;
  while (more && builder.cost().below(credit) && !builder.full() && !found.went_back && !found.unreadable) {
    const core::load before = builder.cost();
    const core::load left = credit - before;
    const std::int64_t fitting = record_cost_ == 0 ? 1 : std::min(left.bytes, bytes_per_pop) / record_cost_ + 1;
    const std::size_t wanted = std::min(static_cast<std::size_t>(std::min(fitting, left.records)), largest_pop);
    const std::vector<message_ptr> messages = pop(wanted);
    more = messages.size() == wanted;
    if (misplaced_ && std::ranges::any_of(messages, has_position)) {
      misplaced_ = false;
      first_ = next_;
      refetch();
      more = true;
      continue;
    }
    for (const message_ptr& message : messages) absorb(*message, found, builder);
    if (const core::load taken = builder.cost() - before; taken.records > 0) record_cost_ = taken.bytes / taken.records;
    prefetch_.taken(std::ssize(messages));
  }
  if (more) rung_ = true;
  if (found.unreadable) pause();
  if (!builder.empty()) found.records = builder.finish(source_, &route);
  return found;
}

void feed::absorb(const rd_kafka_message_t& message, haul& found, core::chunk_builder& builder) {
  const bool at_end = message.err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
  if (found.unreadable) return;
  if (is_unreadable(message.err)) {
    found.unreadable = rd_kafka_message_errstr(&message);
    if (next_ < 0) next_ = message.offset;
    if (!first_) first_ = next_;  // So that `resume` goes back there.
    misplaced_ = false;
  } else if (message.err != RD_KAFKA_RESP_ERR_NO_ERROR && !at_end) {
    found.errors.emplace_back(message.err,
                              fmt::format("{}: {}", core::to_string(*source_), rd_kafka_message_errstr(&message)));
  } else if (!found.went_back && message.offset < next_) {
    first_ = found.went_back = message.offset;
  } else if (!found.went_back) {
    if (message.offset > next_ && next_ >= 0 && next_ < log_start()) found.deleted.push_back({next_, message.offset});
    found.at_end = at_end;
    if (!at_end) copy_into(builder, message);
    if (!first_) first_ = message.offset;
    // The end of the log may lie beyond the last record: transaction markers and compaction leave gaps.
    next_ = at_end ? message.offset : message.offset + 1;
    found.moved = true;
  }
}

std::vector<message_ptr> feed::pop(std::size_t most) {
  static const bool batches_are_safe = rd_kafka_version() >= 0x020d0200;  // Earlier ones can skip records.
  std::array<rd_kafka_message_t*, largest_pop> popped{};
  std::size_t count = 0;
  if (batches_are_safe) {
    count = static_cast<std::size_t>(
        std::max<ssize_t>(0, rd_kafka_consume_batch_queue(queue_.get(), 0, popped.data(), most)));
  } else {
    while (count < most && (popped.at(count) = rd_kafka_consume_queue(queue_.get(), 0)) != nullptr) ++count;
  }
  return {popped.begin(), popped.begin() + static_cast<std::ptrdiff_t>(count)};
}

void feed::start_at(std::optional<std::int64_t> committed) {
  next_ = committed.value_or(first_.value_or(-1));
  if (first_) first_ = next_;
  refetch();
}

void feed::start_elsewhere(std::int64_t offset) {
  misplaced_ = !first_;
  start_at(offset);
}

// As of the last fetch.
std::int64_t feed::log_start() const {
  std::int64_t start = -1;
  std::int64_t end = -1;
  rd_kafka_get_watermark_offsets(&client_, source_->topic.c_str(), source_->partition, &start, &end);
  return start;
}

void feed::refetch() {
  if (!first_ || paused_) return;  // With nothing taken yet, librdkafka knows best where to start.
  const list_ptr list = as_list();
  list->elems[0].offset = next_;
  const error_ptr never_set{rd_kafka_seek_partitions(&client_, list.get(), 0)};
}

void feed::pause() {
  if (paused_) return;
  set_paused(true);
  discard();
  prefetch_ = {};
}

void feed::resume() {
  if (!paused_) return;
  set_paused(false);
  refetch();
}

// librdkafka drops a request that one of its own has overtaken.
void feed::set_paused(bool paused) {
  const list_ptr list = as_list();
  do {
    (paused ? rd_kafka_pause_partitions : rd_kafka_resume_partitions)(&client_, list.get());
  } while (list->elems[0].err == RD_KAFKA_RESP_ERR__OUTDATED);
  paused_ = paused;
}

std::int64_t feed::prefetched_bytes(std::int64_t fetched_meanwhile) {
  const auto queued = static_cast<std::int64_t>(rd_kafka_queue_length(queue_.get()));
  return queued * (record_cost_ + queued_overhead) + prefetch_.pinned_bytes(queued, fetched_meanwhile);
}

// A pause or an unassign makes the prefetch stale, but only popping frees it.
void feed::discard() {
  while (!pop(largest_pop).empty()) {
  }
}

}  // namespace troupe::kafka

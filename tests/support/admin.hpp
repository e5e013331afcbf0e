// What an operator or another client does to the tests' cluster, through a librdkafka of the test's own.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <troupe/record.hpp>

struct rd_kafka_s;

namespace troupe::test {

/// Each of these throws `std::runtime_error` if the brokers refuse it.
void set_topic_config(const std::string& topic, const std::string& name, const std::string& value);
void delete_records_before(const topic_partition& where, std::int64_t offset);
void grow_topic(const std::string& topic, int partitions);

/// What the guest may be allowed to do. `read` covers groups too, and `write` transactional ids.
enum class right : std::uint8_t { read, write };
/// Grants it on all whose name starts with `prefix`.
void allow_guest(right what, const std::string& prefix);

/// The leader epoch in a group's commit, as any other client reads it.
std::optional<std::int32_t> committed_epoch(const std::string& group, const topic_partition& where);

/// A producer whose transaction stays open until it is told, as that of a member that was killed.
class transactional_client {
 public:
  /// Fences any earlier one with this id.
  explicit transactional_client(const std::string& id);

  /// Waits until the record, which must have a key and a partition, is in the log.
  void write(const output& record);
  /// The group must have no members.
  void send_offsets(const std::string& group, const std::map<topic_partition, std::int64_t>& offsets);
  /// False if the brokers refuse.
  [[nodiscard]] bool commit();
  void abort();

 private:
  void begin();

  std::shared_ptr<rd_kafka_s> producer_;
  bool is_open_ = false;
};

}  // namespace troupe::test

// Blocking calls to a cluster, for tools and tests. A running consumer never uses them.
#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <span>
#include <stdexcept>
#include <stop_token>
#include <string>
#include <troupe/record.hpp>
#include <vector>

#include "kafka/client/properties.hpp"

namespace troupe::kafka {

/// A call failed or ran out of time. `what()` names the call and the cause.
class cluster_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// What a cluster says about itself.
struct cluster_description {
  std::map<std::int32_t, std::string> brokers{};  ///< Each one's advertised `host:port`, by id.
  std::map<std::string, int> topics{};            ///< The partition count of each topic that this user may see.
  bool embedded = false;                          ///< Whether it is the embedded broker, which has no admin calls.
};

/// A copy of a record in a topic.
struct stored_record {
  std::int32_t partition = 0;          ///< Its partition.
  std::int64_t offset = 0;             ///< Its place there.
  troupe::timestamp timestamp{};       ///< Its time.
  std::optional<std::string> key{};    ///< Its key, or null.
  std::optional<std::string> value{};  ///< Its value, or null.
  std::vector<header> headers{};       ///< Its headers, in order.
};

/// What a group has committed for one partition.
struct committed_offset {
  std::int64_t offset = 0;  ///< The next offset to read.
  std::string metadata{};   ///< The text stored with it.

  /// Compares both.
  friend bool operator==(const committed_offset&, const committed_offset&) = default;
};

/// Where a partition ends.
struct log_end {
  std::optional<std::int64_t> offset{};  ///< The offset after its last record.
  std::string problem{};                 ///< Why that is unknown; else empty.
};

/// Every call blocks until it is done, and throws `cluster_error` if it fails or makes no progress for the timeout.
/// It logs nothing and joins no group. Use one client from one thread at a time.
class cluster_client {
 public:
  /// The timeout, unless another is given.
  static constexpr std::chrono::seconds default_timeout{30};

  /// A client with librdkafka's `settings`, which name the brokers and any credentials.
  explicit cluster_client(properties settings, std::chrono::milliseconds timeout = default_timeout);
  /// A client of PLAINTEXT brokers.
  explicit cluster_client(const std::string& bootstrap, std::chrono::milliseconds timeout = default_timeout);
  cluster_client(const cluster_client&) = delete;
  cluster_client& operator=(const cluster_client&) = delete;
  cluster_client(cluster_client&& other) noexcept;
  cluster_client& operator=(cluster_client&& other) noexcept;
  ~cluster_client();

  /// The brokers and the topics. Creates no topic, and gives up as soon as a login or a TLS handshake is refused.
  [[nodiscard]] cluster_description describe();

  /// Creates a topic with the cluster's default replication, and waits until its partitions have leaders.
  void create_topic(const std::string& topic, int partitions = 1, const properties& config = {});
  /// Creates `topic` if it is missing, as a dead-letter topic of `model` is created. Returns its partition count.
  int provide_topic(const std::string& topic, const std::string& model);
  /// Adds partitions until `topic` has this many, and waits until they have leaders.
  void grow_topic(const std::string& topic, int partitions);
  /// Deletes a topic, and waits until it is gone from the metadata.
  void delete_topic(const std::string& topic);
  /// A topic's whole configuration, defaults included.
  [[nodiscard]] properties topic_config(const std::string& topic);

  /// Writes `records` in order and waits until all are acknowledged. Keys land where Java's do.
  void produce(std::span<const output> records);

  /// Visits a topic's records up to its present end, each partition in offset order. Fails at a damaged batch.
  void for_each_record(const std::string& topic, const std::function<void(stored_record)>& visit);
  /// Likewise, but goes on with new records, up to where the topic ends once `stop` is requested.
  void follow(const std::string& topic, const std::function<void(stored_record)>& visit, const std::stop_token& stop);
  /// All of a topic's records, by partition and then by offset.
  [[nodiscard]] std::vector<stored_record> read_topic(const std::string& topic);
  /// The offset after the last record of each partition, indexed by partition.
  [[nodiscard]] std::vector<std::int64_t> end_offsets(const std::string& topic);
  /// The same for all partitions of `topics`, with one request to each broker. A partition or a broker that fails costs
  /// only its own ends, and a missing topic is left out. With `isolation.level=read_uncommitted`, these are the high
  /// watermarks; else they stop at an open transaction.
  [[nodiscard]] std::map<topic_partition, log_end> log_ends(const std::set<std::string>& topics);
  /// The first offset that each of `partitions` still has. Fails unless all their leaders answer.
  [[nodiscard]] std::map<topic_partition, std::int64_t> log_starts(std::span<const topic_partition> partitions);

  /// What `group` has committed in `topic`, indexed by partition; nothing where it has not.
  [[nodiscard]] std::vector<std::optional<committed_offset>> committed(const std::string& group,
                                                                       const std::string& topic);
  /// Commits for `group`, which must have no members.
  void commit(const std::string& group, const topic_partition& partition, const committed_offset& position);

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace troupe::kafka

// What entities and expiry ask of the brokers, beside fetching and committing.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <troupe/detail/pinned.hpp>
#include <vector>

#include "core/formats/envelope.hpp"

namespace troupe::core {

/// Where a partition ends, beyond any open transaction, and what the group had committed for it just afterwards.
struct source_position {
  std::int64_t end;
  std::int64_t committed;  ///< 0 if nothing.
};
using source_positions = std::map<topic_partition, source_position>;

/// The result of a search for a key's last change.
struct last_change {
  bool is_found = false;
  std::optional<std::string> value{};  ///< Nothing for an erase.
  std::string may_be_stale{};          ///< As in `query_result`.
};

/// Any thread may use it. Its calls block for some seconds at most, apart from a search that makes progress, and throw
/// `std::runtime_error` if they fail.
class entity_topics : public detail::pinned {
 public:
  /// Creates those of a mailbox and its changelog that are missing, replicated as `model` is if that exists. Throws
  /// `settings_error` if the entities were spread over another number of partitions.
  virtual void prepare(const mailbox_topic& mailbox, const std::string& changelog, const std::string& model) = 0;
  /// Of every partition of those `topics` that exist.
  [[nodiscard]] virtual source_positions survey(const std::vector<std::string>& topics) = 0;
  /// Deletes the records of mailboxes that lie before these offsets.
  virtual void delete_before(const std::map<topic_partition, std::int64_t>& offsets) = 0;
  /// Searches what is committed from the offset `first` on.
  [[nodiscard]] virtual last_change search(const topic_partition& changelog, const std::string& key,
                                           std::int64_t first) = 0;
};

/// For `prepare`, given the topics' partition counts. A mailbox may have spare partitions, which are never used.
void check_partitions(const mailbox_topic& wanted, std::int32_t of_mailbox, std::optional<std::int32_t> of_changelog);

}  // namespace troupe::core

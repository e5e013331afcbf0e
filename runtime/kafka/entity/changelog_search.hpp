// Finds a key's last value in a changelog, without a store.
#pragma once

#include <cstdint>
#include <string>

#include "core/entity/entity_topics.hpp"
#include "kafka/tools/log_reader.hpp"

namespace troupe::kafka {

/// As `entity_topics::search`. It reads ever longer stretches from the end, so a recent change is found soon. It waits
/// for an open transaction as long as the reader's timeout.
core::last_change search_changelog(log_reader& reader, const topic_partition& changelog, const std::string& key,
                                   std::int64_t first);

}  // namespace troupe::kafka

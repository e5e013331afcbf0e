// The topics that a replay creates: a group's retry topic, and the ledger's.
#pragma once

#include <string>

#include "command/dlq/dead_letter_topic.hpp"
#include "command/dlq/report.hpp"

namespace troupe::dlq {

/// A topic's whole configuration; empty if this user may not read it.
kafka::properties config_of(dead_letter_topic& box, const std::string& topic);

/// Creates the ledger's topic if it is missing. Throws if it would forget entries.
void prepare_ledger(dead_letter_topic& box, const std::string& dead_letter_topic, console& out);

/// Creates the retry topic if it is missing, and adds the partitions that `load` needs, or says there why it cannot.
/// Throws if the topic is compacted, and warns if its records expire. A dry run changes nothing.
void prepare_retry_topic(dead_letter_topic& box, const destination& target, shipment& load, bool dry_run, console& out);

}  // namespace troupe::dlq

#include "testing/cluster/fake_transaction.hpp"

#include <algorithm>

#include "core/attempt/outputs.hpp"

namespace troupe::testing {
namespace {

// Creates the topics that are missing, and says in `end` why an output is refused.
void check_outputs(fake_cluster& cluster, const core::commit_entry& entry, core::transaction_ended& end) {
  for (std::size_t index = 0; index < entry.outputs.size(); ++index) {
    const auto& [origin, packed, kind] = entry.outputs[index];
    const output record = packed.unpack();
    const bool is_emitted = kind == core::output_kind::emitted;
    const std::int32_t partitions =
        is_emitted ? cluster.ensure_topic(record.topic) : cluster.ensure_topic_like(record.topic, entry.source.topic);
    const bool is_invalid = cluster.finds_invalid(record);
    const bool is_misplaced = is_emitted && record.partition >= partitions;
    if (!is_invalid && !is_misplaced && !cluster.refused_topics.contains(record.topic)) continue;
    end.error = "the broker refuses a record for " + record.topic;
    end.own_fault = true;
    if (is_invalid) end.unwritable.push_back({index, origin.offset, {core::invalid_output_type, end.error}});
  }
}

}  // namespace

std::vector<fake_transaction> fake_transaction::split(std::vector<core::commit_entry> entries) {
  std::vector<fake_transaction> all(1);
  for (core::commit_entry& each : entries) {
    (each.may_fail_others() ? all.emplace_back() : all.front()).entries.push_back(std::move(each));
  }
  std::erase_if(all, [](const fake_transaction& each) { return each.entries.empty(); });
  return all;
}

bool fake_transaction::write(fake_cluster& cluster, const fake_cluster::producer& who,
                             core::commit_answered& answer) const {
  std::string refusal;
  for (const core::commit_entry& entry : entries) {
    core::transaction_ended& end = answer.transactions[entry.source];
    check_outputs(cluster, entry, end);
    if (end.own_fault) refusal = end.error;
  }
  if (!refusal.empty()) {
    note_failure(refusal, answer);
    return false;
  }
  for (const core::commit_entry& entry : entries) {
    for (const auto& [origin, packed, kind] : entry.outputs) {
      output record = packed.unpack();
      if (record.partition >= cluster.ensure_topic(record.topic)) record.partition.reset();
      const std::int64_t offset = cluster.append(who, std::move(record));
      if (kind == core::output_kind::changelog) answer.transactions[entry.source].changelog_end = offset + 1;
    }
    cluster.send_offset(who, {entry.source, entry.next, entry.metadata});
  }
  return true;
}

void fake_transaction::note_commit(core::commit_answered& answer) const {
  for (const core::commit_entry& entry : entries) answer.taken.push_back(entry.source);
  answer.proves_membership = true;
}

void fake_transaction::note_failure(const std::string& why, core::commit_answered& answer) const {
  answer.error = why;
  for (const core::commit_entry& entry : entries) {
    core::transaction_ended& end = answer.transactions[entry.source];
    if (end.error.empty()) end.error = why;
  }
}

}  // namespace troupe::testing

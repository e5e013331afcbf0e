// What runs have to say.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace troupe::seeded {

/// The promises of docs/reference/guarantees.md and docs/internals/quarantine.md, and that work finishes once the
/// faults stop.
namespace promise {
inline constexpr std::string_view no_loss = "No loss";
inline constexpr std::string_view order = "Order";
inline constexpr std::string_view bounded = "Bounded";
inline constexpr std::string_view isolated = "Isolated";
inline constexpr std::string_view clean_handover = "Clean handover";
inline constexpr std::string_view told_at_once = "Told at once";
inline constexpr std::string_view lease = "Lease";
inline constexpr std::string_view always_stops = "Always stops";
inline constexpr std::string_view dead_letters = "Dead letters";
inline constexpr std::string_view never_early = "Never early";
inline constexpr std::string_view quarantine = "Quarantine";
inline constexpr std::string_view exactly_once = "Exactly once";
inline constexpr std::string_view exact_state = "Exact state";
inline constexpr std::string_view progress = "Progress";
}  // namespace promise

/// The first promise that a run broke.
struct violation {
  std::string_view promise;
  std::string what;
};

/// Situations that the checks are there for. Many seeds that never reach one prove nothing about it.
enum class sight : std::uint8_t {
  step,
  call,
  commit,
  commit_with_ranges,
  skipped_record,
  clean_handover,
  late_handover,
  loss,
  zombie_call,
  zombie_commit,
  lost_answer,
  lapsed_lease,
  late_result,
  abandoned_overlap,
  dead_letter,
  rewritten_output,
  full_share,
  loan,
  compacted_unfinished,
  crash,
  broken_actor,
  shutdown,
  isolated_call,
  killer_death,
  counted_death,
  killer_convicted,
  acquittal,
  completion,
  dropped_completion,
  batched_lane,
  failed_batch,
  retry_copy,
  open_breaker,
  transaction,
  aborted_transaction,
  timed_out_transaction,
  pending_offsets,
  rewind,
  counted_in_changelog,
  counted_in_store,
  stale_disk,
  inbox_row,
  skipped_repeat,
  output_of_earlier_owner,
  commit_with_parked_lanes,
  inherited_parked_record,
  refetch,
  parked_lanes_forgotten,
  inherited_wait,
};

/// In the order of `sight`.
inline constexpr std::array sight_names{
    "steps",
    "handler calls",
    "commits checked",
    "commits with records finished out of order",
    "records skipped because an earlier owner finished them",
    "handovers within the drain time",
    "handovers after it",
    "partitions lost",
    "calls started by an expelled member",
    "commits refused to an expelled member",
    "commits stored whose answer was lost",
    "leases that lapsed",
    "results that came after their fence",
    "calls that overlapped an abandoned one",
    "dead letters",
    "outputs written again",
    "fetches that filled a share",
    "fetches beyond it, on loan",
    "unfinished records compacted away",
    "processes killed",
    "faults in Troupe's own actors",
    "shutdowns",
    "calls in an isolated window",
    "deaths by a record",
    "deaths by a record, with no other unclean end before",
    "killers dead-lettered",
    "good records that ran again after an accusation",
    "completions finished after their call",
    "completions dropped",
    "records behind another of their lane in a batch",
    "batches of several records that threw",
    "copies in retry topics",
    "times that a breaker was open",
    "transactions committed",
    "transactions aborted",
    "transactions that the brokers timed out",
    "reads of offsets that were pending in a transaction",
    "partitions that went back to their last commit",
    "records counted in a changelog",
    "records counted in a store",
    "processes that started with a disk from before",
    "rows committed with an inbox",
    "producers' repeats that an inbox skipped",
    "outputs sent from a store or an outbox after their owner had gone",
    "commits with parked lanes",
    "records that an earlier owner had parked",
    "chunks fetched again for parked lanes",
    "owners that ran all again, for a new lane_key or as the first release",
    "records whose wait or attempts an earlier owner had committed",
};

/// How often each `sight` was seen.
using tally = std::array<std::uint64_t, sight_names.size()>;

}  // namespace troupe::seeded

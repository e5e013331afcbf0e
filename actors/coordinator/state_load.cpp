#include "actors/coordinator/state_load.hpp"

#include <fmt/core.h>

#include <stdexcept>

#include "core/state/changelog.hpp"
#include "core/state/shared_store.hpp"

namespace troupe::core {
namespace {

// Compaction drops a tombstone after delete.retention.ms, by default a day. An older cache could miss an erase.
constexpr std::chrono::hours longest_absence{12};

// A replica of the topic in another cluster has an id of its own.
bool has_moved_cluster(const state_load& load) {
  return load.committed && load.committed->log && load.given.log &&
         load.committed->log->cluster != load.given.log->cluster;
}

void warn(const state_load& load, const std::string& text) {
  load.plan->log({log_level::warning, fmt::format("{}: {}", to_string(load.given.source), text)});
}

void note_missing_state(const state_load& load, std::string_view home) {
  if (load.given.committed.value_or(0) == 0) return;
  warn(load, fmt::format("{} has no state for it, so its state starts empty at offset {}; if there was some, stop, and "
                         "restore it or reset the group's offsets",
                         home, load.given.committed.value_or(0)));
}

// What a source has brought lives on in entities, and they tell each other. So they can only start afresh together.
std::string way_to_start_afresh(const state_load& load, std::string_view state) {
  const route_plan& route = load.plan->routes[load.given.route];
  if (route.entity || route.is_source) {
    return "delete every mailbox and changelog of the group, and reset all its offsets to the earliest";
  }
  return fmt::format("{}reset the offsets to the earliest", state.empty() ? "" : fmt::format("delete {} and ", state));
}

[[noreturn]] void refuse_lost_state(const state_load& load, std::string_view loss) {
  throw std::runtime_error{
      fmt::format("{}. Put it back. Or stop the group, and then: to go on without that state, reset "
                  "the offsets to where they are; to count afresh, {}",
                  loss, way_to_start_afresh(load, ""))};
}

// `forward` and `afresh` are two of the ways on.
void refuse_unless_recount(const state_load& load, const std::string& finding, std::string_view forward,
                           std::string_view afresh) {
  if (load.plan->tuning.recount) return warn(load, finding + ", which troupe.state.recount allows");
  throw std::runtime_error{
      fmt::format("{}. Stop the group, and then: {}to start afresh, {}; or, if recounting is meant, start once with "
                  "troupe.state.recount=true",
                  finding, forward, afresh)};
}

std::string counted_twice(std::int64_t counted, std::int64_t offset) {
  return fmt::format("its state has counted the records before offset {}, so those from {} on would count twice",
                     counted, offset);
}

// The progress in a store that is the state's home decides where to resume.
loaded_state resume_from(const state_load& load, std::string_view checkpoint) {
  const assignment& given = load.given;
  auto [saved, unsent] = unpack_store_checkpoint(checkpoint);
  // Kafka gets a step's progress only with its outputs, or after them.
  const std::optional<progress>& committed = load.committed;
  if (committed && committed->finishes_same_as(saved) && (!saved.log || saved.log == committed->log)) unsent.clear();
  const std::uint32_t id = saved.state_id.value_or(0);
  if (given.log && saved.log && given.log->replaces(*saved.log)) return {.unsent = std::move(unsent), .state_id = id};

  if (given.truncated && given.truncated->repeats && saved.end() > given.truncated->offset) {
    refuse_unless_recount(load, "the log has gone back, and " + counted_twice(saved.end(), given.truncated->offset), "",
                          way_to_start_afresh(load, "its state from the store"));
  }
  if (!given.truncated && given.committed && *given.committed != saved.next) {
    load.plan->log(
        {log_level::info, fmt::format("{}: goes on from offset {}, where its state is, and not from the group's {}",
                                      to_string(given.source), saved.next, *given.committed)});
  }
  return {.resume = std::move(saved), .unsent = std::move(unsent), .state_id = id};
}

loaded_state open_home(const state_load& load, std::string_view checkpoint, timestamp now) {
  if (!checkpoint.empty()) return resume_from(load, checkpoint);
  if (load.committed && load.committed->state_id) refuse_lost_state(load, "it has had state, but the store has none");
  note_missing_state(load, "the store");
  return {.state_id = static_cast<std::uint32_t>(now.time_since_epoch().count())};
}

// Empties a store that cannot catch up, if the changelog can replace it.
std::int64_t first_missing(const state_load& load, state_store& store, const topic_partition& changelog,
                           const changelog_reader::extent& whole, timestamp now) {
  const std::string deleted =
      fmt::format("{} has lost its records before offset {}; its cleanup.policy must be compact alone",
                  to_string(changelog), whole.start);
  std::string why;
  if (const std::string bytes = store.checkpoint(); !bytes.empty()) {
    try {
      const changelog_checkpoint had = unpack_changelog_checkpoint(bytes);
      const bool same_log = had.topic_id == whole.topic_id && had.next <= whole.end;
      if (same_log && had.next >= whole.start && (had.next == whole.end || had.written > now - longest_absence)) {
        if (whole.start > 0) warn(load, deleted + ". Only this member's disk has all of the state now");
        return had.next;
      }
      why = same_log ? "is too old to catch up" : "is that of another changelog";
    } catch (const std::runtime_error&) {
      why = "has a format that this Troupe does not know";
    }
  }
  if (whole.start > 0) {
    throw std::runtime_error{fmt::format("{}. The state would be partial: to start afresh, stop the group, {}", deleted,
                                         way_to_start_afresh(load, "that topic"))};
  }
  if (why.empty()) return 0;
  load.plan->log(
      {log_level::info, fmt::format("{}: the local state {}, so it is rebuilt", to_string(load.given.source), why)});
  store.clear();
  return 0;
}

// Compares the group's offset with the records that the restored state has counted.
void check_progress(const state_load& load, state_store& store, const std::string& changelog, loaded_state& found) {
  const assignment& given = load.given;
  const std::optional<std::string> bytes = store.get(progress_key(std::nullopt));
  const std::optional<progress> counted = bytes ? std::optional{unpack_progress(*bytes)} : std::nullopt;
  if (counted && counted->log && given.log && counted->log != given.log) return;
  const std::string afresh = way_to_start_afresh(load, changelog);
  found.progress_is_stale = true;
  if (given.truncated) {
    const std::int64_t end = counted ? counted->end() : given.committed.value_or(0);
    if (!given.truncated->repeats || end <= given.truncated->offset) return;
    return refuse_unless_recount(load, "the log has gone back, and " + counted_twice(end, given.truncated->offset), "",
                                 afresh);
  }
  const std::string forward =
      counted ? fmt::format("to go forward again, reset this partition to offset {}; ", counted->next)
              : "to go forward again, commit the offset to go on from; ";
  if (!load.committed) {
    return refuse_unless_recount(
        load,
        changelog + " has state, but the group has no offset, as when that has expired, so records could count twice",
        forward, afresh);
  }
  if (counted && counted->next > load.committed->next) {
    return refuse_unless_recount(load, counted_twice(counted->next, load.committed->next), forward, afresh);
  }
  if (counted && load.committed->parked && counted->end() > load.committed->end()) {
    return refuse_unless_recount(load, counted_twice(counted->end(), load.committed->end()), forward, afresh);
  }
  found.progress_is_stale = false;
  if (!counted || load.committed->includes(*counted)) return;
  found.resume = load.committed;  // A tool's commit lacks what had finished out of order.
  found.resume->add(*counted);
}

loaded_state restore(const state_load& load, state_store& store, timestamp now, const std::stop_token& stop) {
  const topic_partition& source = load.given.source;
  const topic_partition changelog{load.plan->own_topics.changelog(source.topic), source.partition};
  const changelog_reader::extent whole = load.plan->changelogs->prepare(changelog, source.topic, stop);
  if (load.committed && load.committed->state_id.value_or(whole.topic_id) != whole.topic_id &&
      !has_moved_cluster(load)) {
    refuse_lost_state(load,
                      fmt::format("it has had state, but not in {}, which was deleted or is new", changelog.topic));
  }

  const std::int64_t first = first_missing(load, store, changelog, whole, now);
  bool has_state = first > 0;
  const auto write = [&](std::span<const state_change> changes, std::int64_t next) {
    has_state = has_state || !changes.empty();
    if (has_state) store.write(changes, pack(changelog_checkpoint{whole.topic_id, next, now}));
  };
  if (first < whole.end) load.plan->changelogs->read(changelog, {first, whole.end}, write, stop);

  loaded_state found{.state_id = whole.topic_id};
  has_state ? check_progress(load, store, changelog.topic, found) : note_missing_state(load, changelog.topic);
  return found;
}

// A replay is never meant to count twice, so the state's word stands if the group's offset was reset or has expired.
loaded_state share(const state_load& load, state_home home, int tier) {
  auto store = std::make_unique<shared_store>(load.shared.values, home, progress_key(tier));
  loaded_state found;
  const std::string saved = store->checkpoint();
  if (!saved.empty() && home == state_home::store) {
    found = resume_from(load, saved);
  } else if (!saved.empty() && load.given.metadata.empty()) {
    progress counted = unpack_progress(saved);
    if (load.committed) counted.add(*load.committed);
    if (counted.log == load.given.log) found.resume = std::move(counted);
  }
  found.values = std::make_shared<partition_state>(std::move(store), "", load.plan->dispose);
  found.state_id = load.shared.state_id;
  return found;
}

loaded_state open_own(const state_load& load, const route_plan& route, timestamp now, const std::stop_token& stop) {
  const state_backend& backend = route.options().state;
  std::unique_ptr<state_store> store = backend.open({load.plan->group, load.given.source});
  if (!store) throw std::logic_error{"state_backend::open returned null; let it throw instead"};
  const bool is_home = backend.home == state_home::store;
  std::string checkpoint = is_home ? store->checkpoint() : "";
  loaded_state found = is_home ? open_home(load, checkpoint, now) : restore(load, *store, now, stop);
  if (route.entity) checkpoint = store->checkpoint();  // For queries.
  found.values = std::make_shared<partition_state>(std::move(store), std::move(checkpoint), load.plan->dispose);
  if (route.timer_keeper) found.values->read_timers();
  return found;
}

}  // namespace

loaded_state state_load::run(timestamp now, const std::stop_token& stop) const {
  const route_plan& route = plan->routes[given.route];
  const std::optional<retry_tier> tier = plan->tier_of(given.source.topic);
  loaded_state found =
      tier ? share(*this, route.options().state.home, tier->number) : open_own(*this, route, now, stop);
  if (!route.entity) return found;
  const auto counts = found.values->get(census_key(tier ? std::optional{tier->number} : std::nullopt));
  if (counts) found.population = unpack_census(*counts);
  return found;
}

}  // namespace troupe::core

#include "core/state_loader.hpp"

#include <fmt/core.h>

#include <variant>

#include "core/changelog.hpp"
#include "core/partition_state.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

constexpr backoff between_tries{50ms, 5s};
// Compaction drops a tombstone after delete.retention.ms, by default a day. An older cache could miss an erase.
constexpr auto longest_absence = 12h;

struct load_result : std::variant<loaded_state, failure> {
  using variant::variant;
};

// One try. It runs on a thread, and shares nothing with its actor.
struct errand {
  blueprint_ptr plan;
  assignment given;
  std::optional<progress> committed;
  timestamp now;
  std::stop_token stop;

  [[nodiscard]] loaded_state load() const {
    const state_backend& backend = plan->routes[given.route].options().state;
    std::unique_ptr<state_store> store = backend.open({plan->group, given.source});
    if (!store) throw std::logic_error{"state_backend::open returned null; let it throw instead"};
    loaded_state found = backend.home == state_home::store ? resume_from(*store) : restore(*store);
    found.values = std::make_shared<partition_state>(std::move(store));
    return found;
  }

  [[nodiscard]] loaded_state resume_from(state_store& store) const {
    const std::string bytes = store.checkpoint();
    if (bytes.empty()) {
      note_missing_state("the store");
      return {};
    }
    auto [saved, unsent] = unpack_store_checkpoint(bytes);
    // Kafka gets a step's progress only with its outputs, or after them.
    const bool sent = committed && committed->finishes_same_as(saved) && (!saved.log || saved.log == committed->log);
    if (sent) unsent.clear();
    const bool outdated = given.went_back || (given.log && saved.log && given.log->replaces(*saved.log));
    if (!outdated && given.committed && *given.committed != saved.next) {
      plan->log(
          {log_level::info, fmt::format("{}: goes on from offset {}, where its state is, and not from the group's {}",
                                        to_string(given.source), saved.next, *given.committed)});
    }
    return {.resume = outdated ? std::nullopt : std::optional{std::move(saved)}, .unsent = std::move(unsent)};
  }

  [[nodiscard]] loaded_state restore(state_store& store) const {
    const topic_partition changelog{changelog_topic(given.source.topic, plan->group), given.source.partition};
    const changelog_reader::extent whole = plan->changelogs->prepare(changelog, given.source.topic, stop);
    if (whole.end > 0 && !given.committed && !given.went_back) {
      throw std::runtime_error{fmt::format(
          "{} has state, but the group has no offset, as when that has expired, so records could count twice; commit "
          "the offset to go on from, or delete that topic to start afresh",
          changelog.topic)};
    }
    if (whole.end == 0) note_missing_state(changelog.topic);
    const auto write = [&](std::span<const state_change> changes, std::int64_t next) {
      store.write(changes, pack(changelog_checkpoint{whole.topic_id, next, now}));
    };
    const std::int64_t first = first_missing(store, whole);
    if (first < whole.end) plan->changelogs->read(changelog, {first, whole.end}, write, stop);
    return {.changelog_id = whole.topic_id};
  }

  // Empties a store that cannot catch up.
  [[nodiscard]] std::int64_t first_missing(state_store& store, const changelog_reader::extent& whole) const {
    const std::string bytes = store.checkpoint();
    if (bytes.empty()) return 0;
    std::string why;
    try {
      const changelog_checkpoint had = unpack_changelog_checkpoint(bytes);
      const bool same_log = had.topic_id == whole.topic_id && had.next <= whole.end;
      if (same_log && (had.next == whole.end || had.written > now - longest_absence)) return had.next;
      why = same_log ? "is too old to catch up" : "is that of another changelog";
    } catch (const std::runtime_error&) {
      why = "has a format that this Troupe does not know";
    }
    plan->log({log_level::info, fmt::format("{}: the local state {}, so it is rebuilt", to_string(given.source), why)});
    store.clear();
    return 0;
  }

  void note_missing_state(std::string_view home) const {
    if (given.committed.value_or(0) == 0) return;
    plan->log({log_level::warning,
               fmt::format("{}: {} has no state for it, so its state starts empty here; if there was some, stop, and "
                           "restore it or reset the group's offsets",
                           to_string(given.source, given.committed.value_or(0)), home)});
  }
};

}  // namespace

void state_loader::on_start(turn& t) { publish("its state is being loaded", t); }

void state_loader::on_letter(const letter& mail, turn& t) {
  const auto succeed = [&](loaded_state found) {
    t.send(cast::coordinator, state_loaded{t.self, given_, committed_, std::move(found)});
    exit({}, t);
  };
  const auto fail = [&](const failure& why) {
    next_try_ = later(t.now, backoff_after(++failures_, between_tries, t.chance()));
    const std::string text =
        fmt::format("{}: cannot load its state, and keeps trying: {}", to_string(given_.source), why.describe());
    // The first try often meets the last actor's store, or a topic that is being created.
    if (failures_ > 2) t.send(ports::audience, log_line{log_level::error, text, "loading state", 3});
    publish(text, t);
  };
  open<load_result>(mail, overloaded{succeed, fail});
}

// Only Troupe's own code waits on this token, and none of it blocks in a callback.
void state_loader::on_end(turn& t) {
  stop_.request_stop();
  t.send(ports::audience, partition_published{{t.self}, std::nullopt});
}

void state_loader::advance(turn& t) {
  if (t.now < next_try_) return;
  next_try_ = never;
  const errand once{plan_, given_, committed_, std::chrono::floor<std::chrono::milliseconds>(t.wall),
                    stop_.get_token()};
  t.send(ports::threads, job{[once, self = address<load_result>{t.self}] {
           try {
             loaded_state found = once.load();
             if (!once.stop.stop_requested()) once.plan->actors.send(self, std::move(found));
           } catch (...) {
             once.plan->actors.send(self, current_failure());
           }
           return attempt{};
         }});
}

void state_loader::publish(std::string why, turn& t) const {
  const partition_snapshot shown{.source = given_.source,
                                 .next_offset = given_.committed,
                                 .waiting_for = std::move(why),
                                 .loading = true,
                                 .route = plan_->routes[given_.route].name,
                                 .waits_on = wait_cause::loading};
  t.send(ports::audience, partition_published{{t.self}, shown});
}

}  // namespace troupe::core

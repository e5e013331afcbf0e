// What the user declared, checked and given addresses.
#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/supervision_tree.hpp>
#include <variant>
#include <vector>

#include "core/attempt/topic_rules.hpp"
#include "core/formats/envelope.hpp"
#include "core/messages/controls.hpp"
#include "core/messages/ports.hpp"
#include "core/plan/group_topics.hpp"
#include "core/plan/tuning.hpp"

namespace troupe::core {

class changelog_reader;
class entity_topics;
class open_states;

/// A type of entity.
struct entity_plan {
  std::shared_ptr<detail::entity_spec> spec;
  mailbox_topic mailbox;
  std::vector<std::string> sources;  ///< The topics that its timers must not overtake.
};

/// A route, and where its actors are.
struct route_plan {
  std::string name;  ///< The path of its supervisor, such as `app/payments/orders`.
  std::shared_ptr<const detail::route_spec> spec;
  address<dispatcher_message> dispatcher;
  address<supervisor_message> pool;
  std::function<bool(const std::string&)> matches;  ///< Whether its pattern, if it has one, takes a topic.
  std::size_t index;                                ///< In the plan.
  route_controls first_controls;
  inbox_scope scope{};  ///< Also of its outputs' stamps.
  address<keeper_message> keeper{};
  batch_policy batch{};                          ///< That of its options, within `max.poll.records`.
  int concurrency = 1;                           ///< That of its options, within the threads that the process may have.
  std::shared_ptr<const entity_plan> entity{};   ///< Null unless it reads a mailbox.
  address<timer_keeper_message> timer_keeper{};  ///< Nobody unless it has entities or state that expires.
  bool is_source = false;                        ///< Whether it copies its records to mailboxes.

  [[nodiscard]] const route_options& options() const { return spec->options; }
  [[nodiscard]] detail::call_kind kind() const { return spec->kind; }
  [[nodiscard]] bool has_inbox() const { return options().inbox.open != nullptr; }
  [[nodiscard]] bool has_state() const { return options().state.open != nullptr; }
  /// Whether a hand-off starts all its records or none.
  [[nodiscard]] bool runs_in_batches() const { return kind() == detail::call_kind::batch || has_inbox(); }
  /// Whether a partition has state or a handler of its own, which its retry partitions must then use too.
  [[nodiscard]] bool is_bound_to_partitions() const { return options().scope != troupe::scope::shared || has_state(); }
  /// Whether its records are known by their coordinates.
  [[nodiscard]] bool needs_topic_ids() const {
    return has_inbox() ? std::holds_alternative<id_coordinates>(options().inbox.options.id) : options().stamp_outputs;
  }
};

/// A sink of the user's, and where its queue is.
struct sink_plan {
  std::string name;
  std::shared_ptr<const detail::sink_spec> spec;
  address<sink_queue_message> queue;
};

/// A supervisor of the user's. Its children are indexes into the plan.
struct branch_plan {
  struct child {
    enum class kind : std::uint8_t { route, sink, branch };
    kind what;
    std::size_t index;
  };

  std::string name;
  supervision policy;
  std::vector<child> children;
};

/// Everything that stays the same while a consumer runs. Actors and abandoned threads share it.
struct consumer_plan {
  std::string group;
  core::tuning tuning;
  std::function<void(const log_line&)> log;  ///< For `context::log`. Any thread may call it.
  std::vector<route_plan> routes{};
  std::vector<sink_plan> sinks{};
  std::vector<branch_plan> branches{};  ///< The first is `app`.
  message_sender actors{};              ///< For completions and jobs.
  std::shared_ptr<changelog_reader> changelogs{};
  std::function<wall_time()> clock = [] { return wall_time{}; };  ///< For `context::now`. Any thread may call it.
  group_topics own_topics{group};
  std::vector<std::shared_ptr<const detail::table_spec>> tables{};
  std::shared_ptr<entity_topics> entities{};  ///< Null unless `has_timers`.
  std::shared_ptr<open_states> states{};
  std::shared_ptr<topic_rules> rules{};  ///< Null where no topic has any.
  /// Destroys an object of the user's away from the actors. Any thread may call it.
  std::function<void(std::shared_ptr<void>)> dispose = [](const auto& /*here*/) {};

  [[nodiscard]] forecast foresee(const packed_output& record) const {
    return rules ? rules->foresee(record) : forecast::taken;
  }

  /// The route that reads `topic`: the one that names it, else the first whose pattern takes it. A retry topic has its
  /// source's.
  [[nodiscard]] std::optional<std::size_t> route_of(const std::string& topic) const;
  /// Nothing unless a route reads `topic` as one of its retry topics.
  [[nodiscard]] std::optional<retry_tier> tier_of(const std::string& topic) const;
  /// For a retry partition of a route that `is_bound_to_partitions`: the partition whose state and handler it uses.
  [[nodiscard]] std::optional<topic_partition> shares_with(const topic_partition& copies) const;
  /// For a dead-letter topic, retry topic or changelog of this consumer: a topic whose records it holds, or empty if
  /// only a pattern knows them.
  [[nodiscard]] std::optional<std::string> model_of(const std::string& topic) const;
  /// The route that `order` is for. Throws `std::invalid_argument` if it names none, or is impossible.
  [[nodiscard]] std::size_t route_for(const detail::route_command& order) const;
  /// The route of the entities with this name, or null.
  [[nodiscard]] const route_plan* find_entity(std::string_view name) const;
  /// Null unless `topic` is a mailbox.
  [[nodiscard]] const mailbox_topic* find_mailbox(std::string_view topic) const;
  /// Whether a route reads this partition. None reads those that someone has added to a mailbox.
  [[nodiscard]] bool reads(const topic_partition& source) const;
  /// Whether `auto.offset.reset` must skip nothing of `topic`, since the group has written it for itself.
  [[nodiscard]] bool reads_whole(const std::string& topic) const {
    return tier_of(topic) || find_mailbox(topic) != nullptr;
  }
  /// Whether some route has a timer keeper.
  [[nodiscard]] bool has_timers() const;
  /// Null for a sink of another consumer.
  [[nodiscard]] const sink_plan* find_sink(const detail::sink_spec* spec) const;
};

using plan_ptr = std::shared_ptr<const consumer_plan>;

/// Adds the declarations of `tree` to `plan`, and seals the tree. Returns every mistake in them, each with its fix.
std::vector<std::string> make_plan(supervision_tree& tree, consumer_plan& plan);

/// How many calls can run at once. A route with a handler for each partition counts as one with 64.
std::size_t most_calls(const consumer_plan& plan);

}  // namespace troupe::core

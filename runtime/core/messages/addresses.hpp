// Where the actors are. Each one's folder has its messages.
#pragma once

#include <cstdint>

#include "core/actor/actor.hpp"

namespace troupe::core {

struct arbiter_message;
struct committer_message;
struct coordinator_message;
struct director_message;
struct dispatcher_message;
struct handler_message;
struct kafka_sink_message;
struct keeper_message;
struct partition_message;
struct poller_message;
struct sink_queue_message;
struct supervisor_message;
struct timer_keeper_message;

/// A partition actor. It serves one assignment, so its address is that assignment's epoch.
using partition_address = address<partition_message>;
using handler_address = address<handler_message>;

/// The actors of which there is one. They keep these addresses through restarts.
namespace registered {
inline constexpr address<director_message> director{actor_id{10}};
inline constexpr address<committer_message> committer{actor_id{11}};
inline constexpr address<kafka_sink_message> kafka_sink{actor_id{12}};
inline constexpr address<coordinator_message> coordinator{actor_id{13}};
inline constexpr address<arbiter_message> isolation_arbiter{actor_id{14}};
/// The plan numbers each route's and each sink's actors from here.
inline constexpr std::uint64_t first_planned_id = 100;
}  // namespace registered

}  // namespace troupe::core

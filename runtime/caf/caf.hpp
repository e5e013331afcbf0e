// All that differs between CAF 0.17 and 1.x. No other file tests a CAF version.
#pragma once

#include <caf/actor_system.hpp>
#include <caf/actor_system_config.hpp>
#include <caf/allowed_unsafe_message_type.hpp>
#include <caf/config.hpp>
#include <caf/event_based_actor.hpp>
#include <caf/logger.hpp>
#include <caf/send.hpp>
#include <chrono>
#include <utility>

#include "core/actor/actor.hpp"

#if CAF_MAJOR_VERSION >= 1
#include <caf/anon_mail.hpp>
#include <caf/init_global_meta_objects.hpp>
#endif

namespace troupe::runtime {

/// The one type of message that CAF carries. It never leaves the process.
struct envelope {
  core::event content;
};

/// CAF leaves a reference to its logger on a thread that makes a system or spawns, and the system's end waits for it.
inline void detach_this_thread() { CAF_SET_LOGGER_SYS(nullptr); }

}  // namespace troupe::runtime

CAF_ALLOW_UNSAFE_MESSAGE_TYPE(troupe::runtime::envelope)

#if CAF_MAJOR_VERSION >= 1

// Type ids are global, so this is well above those that a host program would give its own types.
CAF_BEGIN_TYPE_ID_BLOCK(troupe, caf::first_custom_type_id + 9'000)
CAF_ADD_TYPE_ID(troupe, (troupe::runtime::envelope))
CAF_END_TYPE_ID_BLOCK(troupe)

namespace troupe::runtime {

inline void configure(caf::actor_system_config& config, int threads, int throughput) {
  static const bool registered = [] {
    caf::init_global_meta_objects<caf::id_block::troupe>();
    caf::core::init_global_meta_objects();
    return true;
  }();
  static_cast<void>(registered);
  config.set("caf.scheduler.policy", "sharing");
  config.set("caf.scheduler.max-threads", threads);
  config.set("caf.scheduler.max-throughput", throughput);
}

inline void send_to(const caf::actor& receiver, envelope mail) { caf::anon_mail(std::move(mail)).send(receiver); }

inline void send_later(caf::event_based_actor& self, std::chrono::nanoseconds delay, envelope mail) {
  self.mail(std::move(mail)).delay(delay).send(&self, caf::weak_ref, caf::weak_self_ref);
}

}  // namespace troupe::runtime

#else

namespace troupe::runtime {

/// Sets up a work-sharing scheduler, on which an actor yields after `throughput` messages.
inline void configure(caf::actor_system_config& config, int threads, int throughput) {
  config.set("scheduler.policy", caf::atom("sharing"));
  config.set("scheduler.max-threads", threads);
  config.set("scheduler.max-throughput", throughput);
}

/// Sends with no sender, so that no error can come back.
inline void send_to(const caf::actor& receiver, envelope mail) { caf::anon_send(receiver, std::move(mail)); }

/// Sends to `self` after `delay`.
inline void send_later(caf::event_based_actor& self, std::chrono::nanoseconds delay, envelope mail) {
  self.delayed_send(&self, delay, std::move(mail));
}

}  // namespace troupe::runtime

#endif

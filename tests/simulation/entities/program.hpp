// The entities of the simulation. They do as their messages say, and write each call into a journal.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "simulation/entities/stage.hpp"

namespace troupe::seeded::entities {

inline constexpr const char* journal_topic = "journal";
/// The first type of entity reads both, and the second only the last.
inline constexpr std::array source_topics{"first", "second"};
inline constexpr std::array type_names{"left", "right"};

/// What a message asks for.
enum class deed : std::uint8_t { nothing, set_timer, cancel_timer, erase, pass_on, answer, be_rejected };

/// The only message, which a timer carries too.
struct errand {
  std::int64_t serial = 0;  ///< Of the source's record that began it all.
  int id = 0;               ///< Of the entity that a source gives it to.
  deed what = deed::nothing;
  int timer = 0;    ///< The name.
  int wait_ms = 0;  ///< Below 0, the timer is set for the past.
  int hops = 0;     ///< How often it is yet to be passed on.
  bool is_timer = false;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] static errand parse(std::string_view text);
};

/// One committed call.
struct journal_entry {
  std::string entity;  ///< Such as `left/3`.
  std::string sender;  ///< An entity, or `-`.
  std::string told;    ///< Likewise.
  std::int64_t calls;  ///< As its state has counted them, this one included.
  timestamp at;
  errand message;

  [[nodiscard]] std::string text() const;
  [[nodiscard]] static journal_entry parse(const std::string& text);
};

/// Declares both types. Returns a query of the calls that an entity has counted, by its type's number and its id.
std::function<query_result<std::int64_t>(int, const std::string&)> declare(supervision_tree& tree, stage& all,
                                                                           const state_backend& disk);

}  // namespace troupe::seeded::entities

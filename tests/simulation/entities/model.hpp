// What the entities' journal must say, by the promises in docs/guide/entities.md.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "simulation/entities/program.hpp"

namespace troupe::seeded::entities {

/// It hears only of what is committed, and in that order.
class model {
 public:
  explicit model(stage& all) : all_{all} {}

  /// A source's partition has got this, in the lane `key`.
  void produced(const std::string& topic, const std::string& key, const errand& message);
  void committed(const output& record);

  /// Something that has yet to happen; empty if there is nothing.
  [[nodiscard]] std::string outstanding() const;
  /// Compares an answer with the entity as it is now.
  void check_query(const std::string& entity, const query_result<std::int64_t>& answer);
  /// How many entities and timers there are.
  [[nodiscard]] std::pair<std::int64_t, std::int64_t> census() const;

 private:
  struct awaited_message {
    std::int64_t serial;
    int hops;
    timestamp since;
  };
  struct timer {
    std::int64_t serial;
    timestamp due;
    timestamp set_at;
  };
  struct entity {
    std::int64_t calls = 0;
    std::map<int, timer> timers{};
    std::map<std::string, std::deque<awaited_message>> by_sender{};
  };

  void receive(entity& own, const std::string& name, const std::string& sender, const errand& message);
  void fire(entity& own, const journal_entry& call);
  void apply(entity& own, const journal_entry& call);

  stage& all_;
  std::map<std::string, entity> entities_;
  std::map<std::int64_t, std::string> lanes_;  // Of the sources' records, by serial.
};

}  // namespace troupe::seeded::entities

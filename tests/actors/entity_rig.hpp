// Entities in virtual time, which do what each test tells them to.
#pragma once

#include <functional>
#include <string>
#include <troupe/entity.hpp>
#include <troupe/testing.hpp>

#include "actors/rig.hpp"

namespace troupe::test::entities {

struct note {
  std::string text;
};
struct ring {
  std::string text;
};
struct notes {
  strings texts;
};
TROUPE_JSON(note, text)
TROUPE_JSON(ring, text)
TROUPE_JSON(notes, texts)

/// Keeps each note's text, and emits each ring's.
struct diary {
  using state = notes;

  void on(const note& message, self<diary>& self) const {
    self.state().texts.push_back(message.text);
    if (script) script(message.text, self);
  }
  static void on(const ring& message, self<diary>& self) { self.emit("rings", self.id(), message.text); }

  std::function<void(const std::string&, self<diary>&)> script;
};

inline note note_of(std::string_view text) { return {std::string{text}}; }

/// Diaries in two partitions, which get the records of `in` as notes.
struct diary_rig : rig {
  explicit diary_rig(std::function<void(const std::string&, self<diary>&)> script = nullptr, route_options options = {})
      : diaries{entity<diary, note, ring>("diary", spawn<diary>(diary{std::move(script)}),
                                          with_state(std::move(options)))} {
    use_transactions();
    cluster.create_topic("in", 1);
    diaries.from("in", note_of);
  }

  [[nodiscard]] route_options with_state(route_options options) {
    options.state = disk.backend(state_home::changelog);
    options.mailbox_partitions = 2;
    return options;
  }
  void write(const std::string& id, const std::string& text) { cluster.append({"in", id, text}); }
  [[nodiscard]] strings texts(const std::string& id) const { return diaries.query(id).state.value_or(notes{}).texts; }
  [[nodiscard]] strings errors(const std::string& topic) const {
    strings all;
    for (const output& each : cluster.records(topic)) all.push_back(each.headers.back().value.value_or(""));
    return all;
  }
  [[nodiscard]] entity_snapshot status() {
    advance(2s);
    return read_status().entities.at(0);
  }

  const std::string mailbox = "diary-mailbox-for-test";
  const std::string changelog = mailbox + "-changelog-for-test";
  entity_ref<diary, note, ring> diaries;
};

}  // namespace troupe::test::entities

// Copies a partition's failed records to their dead-letter and retry topics.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "actors/partition/effect_router.hpp"
#include "actors/partition/record_errors.hpp"
#include "core/attempt/retry_decision.hpp"
#include "core/formats/retry_copy.hpp"

namespace troupe::core {

/// A record that is given up, and what its dead letter says.
struct given_up {
  slot record;
  failure why;
  int attempts;
  std::optional<receipt> effect{};  ///< The item or output that was refused, if the handler has succeeded.
  bool is_counted = false;          ///< The state may have it, though its handler has not succeeded.
};

/// The copy takes its record's place: the lane goes on, and the record is finished once the copy is written.
class copy_writer {
 public:
  /// `dead_letters` is how many the partition starts with.
  copy_writer(partition_context& own, effect_router& effects, record_errors& errors, std::uint64_t dead_letters)
      : own_{own}, effects_{effects}, errors_{errors}, dead_letters_{dead_letters} {}

  void write_retry_copy(const record_result& record, const retry_decision& decision, turn& t);
  void write_dead_letter(const given_up& next, turn& t);
  /// Likewise, if the route's dead-letter cap allows it.
  void write_dead_letter_within_cap(given_up next, turn& t);
  void on(dead_letter_ruled ruled, turn& t);
  void on(const output_refused& refused, turn& t);
  /// Asks again for the refused effects that the cap has held back.
  void ask_again(turn& t);

  [[nodiscard]] std::uint64_t dead_letters() const { return dead_letters_; }
  [[nodiscard]] std::uint64_t retry_copies() const { return retry_copies_; }

 private:
  [[nodiscard]] const std::string& source_topic() const { return own_.tier ? own_.tier->source : own_.source->topic; }
  [[nodiscard]] retry_info origin_of(slot which) const;
  [[nodiscard]] record_data original(slot which, const retry_info& origin) const;
  void write(slot which, output copy, output_kind kind);

  partition_context& own_;
  effect_router& effects_;
  record_errors& errors_;
  std::deque<given_up> awaiting_cap_;
  std::vector<given_up> held_back_;
  std::uint64_t dead_letters_;
  std::uint64_t retry_copies_ = 0;
};

}  // namespace troupe::core

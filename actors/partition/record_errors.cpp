#include "actors/partition/record_errors.hpp"

#include <fmt/core.h>

namespace troupe::core {

void record_errors::note(slot which, std::string why) {
  constexpr std::size_t most = 16 + most_parked_lanes;
  by_offset_[own_.offset_of(which)] = {which, std::move(why)};
  if (by_offset_.size() > most) forget_finished();
  if (by_offset_.size() > most) by_offset_.erase(std::prev(by_offset_.end()));
}

void record_errors::log(slot which, log_line line, turn& t) const {
  line.text = fmt::format("{}: {}", own_.name_of(which), line.text);
  line.kind =
      fmt::format("{} {} in {}", line.kind, line.level == log_level::error ? "errors" : "warnings", own_.route.name);
  line.burst = lines_of_one_kind;
  line.about = tag_of(own_.records.records()[which]);
  t.send(ports::monitor, std::move(line));
}

void record_errors::report(slot which, log_line line, turn& t) {
  note(which, line.text);
  log(which, std::move(line), t);
}

std::string record_errors::oldest() {
  forget_finished();
  if (by_offset_.empty()) return "";
  return fmt::format("{}: {}", own_.name_of(by_offset_.begin()->second.record), by_offset_.begin()->second.why);
}

std::string record_errors::of(std::int64_t offset) const {
  const auto found = by_offset_.find(offset);
  return found == by_offset_.end() ? "" : found->second.why;
}

void record_errors::forget_finished() {
  std::erase_if(by_offset_, [this](const auto& each) { return !own_.records.holds(each.second.record, each.first); });
}

}  // namespace troupe::core

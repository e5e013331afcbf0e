#include "command/dlq/ledger.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "core/plan/group_topics.hpp"

namespace troupe::dlq {
namespace {

using json = nlohmann::ordered_json;
using runs = std::vector<std::pair<std::int64_t, std::int64_t>>;  // First and last offsets.

constexpr int version = 1;
constexpr std::size_t most_runs = 64;

position block_of(position place) { return {place.partition, place.offset - place.offset % position_set::block_size}; }
std::size_t bit_of(position place) { return static_cast<std::size_t>(place.offset % position_set::block_size); }

runs runs_in(const std::bitset<position_set::block_size>& bits, std::int64_t base) {
  runs found;
  for (std::size_t bit = 0; bit < bits.size(); ++bit) {
    if (!bits[bit]) continue;
    const std::int64_t offset = base + static_cast<std::int64_t>(bit);
    if (bit == 0 || !bits[bit - 1]) found.emplace_back(offset, offset);
    found.back().second = offset;
  }
  return found;
}

}  // namespace

std::string ledger_topic(std::string_view dead_letter_topic) {
  return core::fit_topic_name(fmt::format("troupe-replays-{}", dead_letter_topic));
}

void position_set::set(position place, bool member) { blocks_[block_of(place)].set(bit_of(place), member); }

bool position_set::contains(position place) const {
  const auto block = blocks_.find(block_of(place));
  return block != blocks_.end() && block->second[bit_of(place)];
}

std::vector<ledger::entry> ledger::note(const position_set& places, const witness& last) {
  return entries(places, &last);
}

std::vector<ledger::entry> ledger::forget(const position_set& places) { return entries(places, nullptr); }

std::vector<ledger::entry> ledger::entries(const position_set& places, const witness* last) {
  std::vector<entry> all;
  for (const auto& [block, bits] : places.blocks_) {
    const runs found = runs_in(bits, block.offset);
    for (auto next = found.begin(); next != found.end();) {
      const auto first = std::exchange(next, next + std::min<std::ptrdiff_t>(most_runs, found.end() - next));
      json text{{"version", version}, {"partition", block.partition}, {"replayed", last != nullptr}};
      text["offsets"] = runs{first, next};
      if (last != nullptr) text["witness"] = {{"offset", last->offset}, {"crc32", last->checksum}};
      all.push_back({block.partition, text.dump()});
    }
  }
  return all;
}

bool ledger::apply(std::string_view text) try {
  const json read = json::parse(text);
  if (read.at("version") != version) return false;
  const auto partition = read.at("partition").get<std::int32_t>();
  const bool replayed = read.at("replayed").get<bool>();
  for (const auto& [first, last] : read.at("offsets").get<runs>()) {
    if (first < 0 || last < first || last - first >= position_set::block_size) return false;
    for (std::int64_t step = 0; step <= last - first; ++step) replayed_.set({partition, first + step}, replayed);
  }
  if (!replayed) return true;
  const witness seen{read.at("witness").at("offset").get<std::int64_t>(),
                     read.at("witness").at("crc32").get<std::uint32_t>()};
  if (witness& highest = witnesses_[partition]; seen.offset >= highest.offset) highest = seen;
  return true;
} catch (const json::exception&) {
  return false;
}

}  // namespace troupe::dlq

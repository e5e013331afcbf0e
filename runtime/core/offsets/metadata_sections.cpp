#include "core/offsets/metadata_sections.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <utility>
#include <vector>

namespace troupe::core {
namespace {

std::string text_of(const metadata_sections& sections, const std::string& tag) {
  const auto found = sections.find(tag);
  return found == sections.end() ? "" : found->second;
}

// Two numbers that are not negative, as in `17:2`.
template <class Second>
bool read_pair(const std::string& text, std::int64_t& first, Second& second) {
  const std::pair<std::string, std::string> parts = absl::StrSplit(text, absl::MaxSplits(':', 1));
  return absl::SimpleAtoi(parts.first, &first) && absl::SimpleAtoi(parts.second, &second) && first >= 0 && second >= 0;
}

bool read_level(const std::string& text, evidence& marks) {
  if (text.empty()) return true;
  marks.level = text == "noted" ? suspicion::noted : text == "windowed" ? suspicion::windowed : suspicion::isolated;
  return marks.level != suspicion::isolated || (read_pair(text, marks.horizon, marks.step) && marks.step > 0);
}

bool read_window(const std::string& text, std::optional<offset_range>& window) {
  if (text.empty()) return true;
  offset_range& range = window.emplace();
  return read_pair(text, range.begin, range.end) && range.begin < range.end;
}

bool read_kills(const std::string& text, std::map<std::int64_t, int>& kills) {
  const std::vector<std::string> entries = absl::StrSplit(text, ',', absl::SkipEmpty{});
  for (const std::string& entry : entries) {
    std::pair<std::int64_t, int> read;
    if (!read_pair(entry, read.first, read.second) || read.second > largest_count) return false;
    kills.insert(read);
  }
  return kills.size() <= most_accused;
}

// One bit for each entry of `kills`, from the lowest.
std::uint64_t proof_bits(const evidence& marks) {
  static_assert(most_accused <= 64);
  std::uint64_t bits = 0;
  for (std::uint64_t bit = 1; const auto& [offset, kills] : marks.kills) {
    if (marks.proven.contains(offset)) bits |= bit;
    bit <<= 1U;
  }
  return bits;
}

bool read_proof(const std::string& text, evidence& marks) {
  std::uint64_t bits = 0;
  if (!text.empty() && !absl::SimpleHexAtoi(text, &bits)) return false;
  for (const auto& [offset, kills] : marks.kills) {
    if ((bits & 1U) != 0) marks.proven.insert(offset);
    bits >>= 1U;
  }
  return bits == 0;
}

bool read_count(const std::string& text, int& count) {
  return text.empty() || (absl::SimpleAtoi(text, &count) && count >= 0 && count <= largest_count);
}

bool read_lives(const std::string& text, evidence& marks) {
  std::int64_t seconds = 0;
  if (!text.empty() && !read_pair(text, seconds, marks.broken_waits)) return false;
  marks.lived = std::chrono::seconds{seconds};
  return seconds <= largest_count && marks.broken_waits <= largest_count;
}

}  // namespace

std::string write_marks(const evidence& marks) {
  std::string text = marks.open ? " open=1" : "";
  if (marks.level == suspicion::noted) text += " suspect=noted";
  if (marks.level == suspicion::windowed) text += " suspect=windowed";
  if (marks.level == suspicion::isolated) text += fmt::format(" suspect={}:{}", marks.horizon, marks.step);
  if (marks.window) text += fmt::format(" run={}:{}", marks.window->begin, marks.window->end);
  if (!marks.kills.empty()) text += " kills=" + absl::StrJoin(marks.kills, ",", absl::PairFormatter(":"));
  if (marks.rerun_counts) text += " rerun=1";
  if (const std::uint64_t bits = proof_bits(marks); bits != 0) text += fmt::format(" proven={:x}", bits);
  if (marks.unproven_verdicts > 0) text += fmt::format(" unproven={}", marks.unproven_verdicts);
  if (marks.lived.count() > 0 || marks.broken_waits > 0) {
    text += fmt::format(" lived={}:{}", marks.lived.count(), marks.broken_waits);
  }
  return text;
}

bool read_marks(const metadata_sections& sections, evidence& marks) {
  marks.open = sections.contains("open");
  marks.rerun_counts = sections.contains("rerun");
  return read_level(text_of(sections, "suspect"), marks) && read_window(text_of(sections, "run"), marks.window) &&
         read_kills(text_of(sections, "kills"), marks.kills) && read_proof(text_of(sections, "proven"), marks) &&
         read_count(text_of(sections, "unproven"), marks.unproven_verdicts) &&
         read_lives(text_of(sections, "lived"), marks);
}

std::string write_log_id(const std::optional<log_id>& log) {
  return log ? fmt::format(" log={:08x}:{:08x}", log->cluster, log->topic) : "";
}

bool read_log_id(const metadata_sections& sections, std::optional<log_id>& log) {
  if (!sections.contains("log")) return true;
  const std::pair<std::string, std::string> parts = absl::StrSplit(sections.at("log"), absl::MaxSplits(':', 1));
  log.emplace();
  return absl::SimpleHexAtoi(parts.first, &log->cluster) && absl::SimpleHexAtoi(parts.second, &log->topic);
}

std::string write_state_id(std::optional<std::uint32_t> id) { return id ? fmt::format(" state={:x}", *id) : ""; }

bool read_state_id(const metadata_sections& sections, std::optional<std::uint32_t>& id) {
  return !sections.contains("state") || absl::SimpleHexAtoi(sections.at("state"), &id.emplace());
}

}  // namespace troupe::core

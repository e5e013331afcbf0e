#include "core/metadata_sections.hpp"

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <utility>
#include <vector>

namespace troupe::core {
namespace {

constexpr int most_kills = 999;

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
    if (!read_pair(entry, read.first, read.second) || read.second > most_kills) return false;
    kills.insert(read);
  }
  return kills.size() <= most_accused;
}

}  // namespace

std::string write_marks(const evidence& marks) {
  std::string text = marks.open ? " open=1" : "";
  if (marks.level == suspicion::noted) text += " suspect=noted";
  if (marks.level == suspicion::windowed) text += " suspect=windowed";
  if (marks.level == suspicion::isolated) text += fmt::format(" suspect={}:{}", marks.horizon, marks.step);
  if (marks.window) text += fmt::format(" run={}:{}", marks.window->begin, marks.window->end);
  if (!marks.kills.empty()) text += " kills=" + absl::StrJoin(marks.kills, ",", absl::PairFormatter(":"));
  return text;
}

bool read_marks(const metadata_sections& sections, evidence& marks) {
  marks.open = sections.contains("open");
  return read_level(text_of(sections, "suspect"), marks) && read_window(text_of(sections, "run"), marks.window) &&
         read_kills(text_of(sections, "kills"), marks.kills);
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

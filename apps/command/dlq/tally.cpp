#include "command/dlq/tally.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>

#include <algorithm>
#include <functional>

#include "command/dlq/text.hpp"

namespace troupe::dlq {
namespace {

constexpr std::size_t longest_text = 400;
constexpr const char* anything = "*";

std::string bounded(std::string_view text) {
  return std::string{shortened(text, longest_text)} + (text.size() > longest_text ? anything : "");
}

// With these marks, a UUID, a time or an amount is one word.
bool is_in_word(char c) { return absl::ascii_isalnum(static_cast<unsigned char>(c)) || c == '-' || c == '.'; }

// Words, and the runs of other characters between them.
std::vector<std::string> split(std::string_view text) {
  std::vector<std::string> parts;
  for (const char c : text) {
    if (parts.empty() || is_in_word(c) != is_in_word(parts.back().back())) parts.emplace_back();
    parts.back() += c;
  }
  return parts;
}

bool has_digit(const std::string& word) { return word.find_first_of("0123456789") != std::string::npos; }

}  // namespace

void tally::add(const letter& counted, bool replayed) {
  words message = split(bounded(counted.why.text));
  row_key key{counted.source.topic, std::nullopt, bounded(counted.why.type), message};
  auto& [source, group, type, shape] = key;
  if (counted.group) group = bounded(*counted.group);
  std::ranges::replace_if(shape, has_digit, "0");
  if (entries_.size() >= most_rows && !entries_.contains(key)) shape = message = {anything};
  if (entries_.size() >= 2 * most_rows && !entries_.contains(key)) source = group = type = anything;

  const auto [found, is_new] = entries_.try_emplace(key);
  auto& [row, common] = found->second;
  if (is_new) {
    row = {source, group, {type}, 0, 0, counted.time, counted.time, counted.place};
    common = message;
  }
  for (std::size_t index = 0; index < common.size(); ++index) {
    if (common[index] != message[index]) common[index] = anything;
  }
  ++row.count;
  row.replayed += replayed ? 1 : 0;
  row.first = std::min(row.first, counted.time);
  row.last = std::max(row.last, counted.time);
}

std::vector<error_row> tally::rows() const {
  std::vector<error_row> all;
  for (const auto& [key, each] : entries_) all.emplace_back(each.row).error.text = absl::StrJoin(each.message, "");
  std::ranges::stable_sort(all, std::greater{}, &error_row::count);
  return all;
}

}  // namespace troupe::dlq

#include "command/common/table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

namespace troupe::command {
namespace {

// A longer cell pushes the rest of its own row aside, and no other.
constexpr std::size_t widest_column = 80;

}  // namespace

table::table(std::vector<column> columns) : columns_{std::move(columns)} {}

void table::add(std::vector<std::string> cells) { rows_.emplace_back(std::move(cells)).resize(columns_.size()); }

std::string table::text() const {
  if (rows_.empty()) return {};
  std::vector<std::string> lines(rows_.size() + 1);
  for (std::size_t index = 0; index < columns_.size(); ++index) {
    const column& shown = columns_[index];
    std::size_t width = 0;
    for (const auto& row : rows_) width = std::max(width, row[index].size());
    if (width == 0) continue;
    width = std::max(std::min(width, widest_column), shown.heading.size());
    for (std::size_t line = 0; line < lines.size(); ++line) {
      const std::string& cell = line == 0 ? shown.heading : rows_[line - 1][index];
      lines[line] += shown.numeric ? fmt::format("{:>{}}  ", cell, width) : fmt::format("{:<{}}  ", cell, width);
    }
  }
  std::string all;
  for (const std::string& line : lines) all.append(line, 0, line.find_last_not_of(' ') + 1).push_back('\n');
  return all;
}

std::string number_cell(std::optional<std::int64_t> number) { return number ? std::to_string(*number) : "-"; }

}  // namespace troupe::command

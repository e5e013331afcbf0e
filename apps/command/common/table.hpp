// Columns for a terminal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace troupe::command {

/// Each column is as wide as its cells. One whose cells are all empty is left out.
class table {
 public:
  /// A column's heading, and whether it lines up on the right.
  struct column {
    std::string heading;
    bool numeric = false;
  };

  /// A table with no rows.
  explicit table(std::vector<column> columns);

  /// Adds a row, whose cells are escaped already. Those missing at its end are empty.
  void add(std::vector<std::string> cells);
  /// The headings and the rows, each a line. Empty if there are no rows.
  [[nodiscard]] std::string text() const;

 private:
  std::vector<column> columns_;
  std::vector<std::vector<std::string>> rows_;
};

/// The cell for a number, which is `-` if that is unknown.
std::string number_cell(std::optional<std::int64_t> number);

}  // namespace troupe::command

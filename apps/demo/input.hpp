// The records that the demo produces.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

namespace demo {

/// Something that the user gave cannot be used. `what()` says why, and what to do.
class bad_input : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One record to produce.
struct input_line {
  std::size_t number = 0;            ///< Its line in the file, from 1.
  std::optional<std::string> key{};  ///< Null if the line lacks the key field.
  std::string text{};                ///< The record's value.
};

/// The lines of a JSON Lines file that are not blank, keyed by their `key_field`. A damaged line is kept, to be
/// dead-lettered. Throws `bad_input` if the file as a whole is something else.
std::vector<input_line> read_input(const std::filesystem::path& file, const std::string& key_field);

/// `count` made-up orders from 500 customers. About one in a hundred is bad.
std::vector<input_line> make_input(std::size_t count, const std::string& key_field);

}  // namespace demo

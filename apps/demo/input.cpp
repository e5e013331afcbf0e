#include "demo/input.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <nlohmann/json.hpp>
#include <random>
#include <sstream>
#include <string_view>
#include <system_error>
#include <utility>

namespace demo {
namespace {

using nlohmann::json;

/// With its key and a dead letter's headers, this still fits a stock broker's 1 MB.
constexpr std::size_t longest_record = 900'000;

json parse(std::string_view text) { return json::parse(text, nullptr, /*allow_exceptions=*/false); }

input_line keyed(std::size_t number, std::string text, const std::string& key_field) {
  const json object = parse(text);
  const auto field = object.find(key_field);
  if (field == object.end() || !field->is_primitive() || field->is_null()) return {number, {}, std::move(text)};
  return {number, field->is_string() ? field->get<std::string>() : field->dump(), std::move(text)};
}

[[noreturn]] void refuse(const std::filesystem::path& file, std::string_view why) {
  throw bad_input{fmt::format("{:?} {}", file.string(), why)};
}

std::string contents_of(const std::filesystem::path& file) {
  const std::ifstream stream{file, std::ios::binary};
  if (!stream) refuse(file, "cannot be opened: " + std::generic_category().message(errno));
  if (std::filesystem::is_directory(file)) refuse(file, "is a directory; name a JSON Lines file");
  return (std::ostringstream{} << stream.rdbuf()).str();
}

}  // namespace

std::vector<input_line> read_input(const std::filesystem::path& file, const std::string& key_field) {
  std::string contents = contents_of(file);
  if (contents.starts_with("\xEF\xBB\xBF")) contents.erase(0, 3);

  std::vector<input_line> lines;
  std::istringstream stream{contents};
  std::string text;
  for (std::size_t number = 1; std::getline(stream, text); ++number) {
    text.erase(text.find_last_not_of(" \t\r") + 1);
    if (!text.empty()) lines.push_back(keyed(number, std::move(text), key_field));
  }

  const auto is_object = [](const input_line& line) { return parse(line.text).is_object(); };
  if (lines.empty()) refuse(file, "is empty; it needs one JSON object on each line");
  if (!is_object(lines.front()) && json::accept(contents)) {
    refuse(file,
           "is one JSON document, not one object on each line; convert it with: jq -c '.[]' for an array, or "
           "jq -c . for an object");
  }
  if (std::ranges::none_of(lines, is_object)) {
    refuse(file,
           "has no line that is a JSON object; it must be uncompressed JSON Lines in UTF-8, with one whole "
           "object on each line, and lines that end in LF or CRLF");
  }
  for (const auto& line : lines) {
    const std::size_t size = line.text.size() + line.key.value_or("").size();
    if (size <= longest_record) continue;
    refuse(file, fmt::format("has {} bytes in line {} and its key; shorten it to {} to fit a Kafka record", size,
                             line.number, longest_record));
  }
  return lines;
}

std::vector<input_line> make_input(std::size_t count, const std::string& key_field) {
  std::minstd_rand random;  // Unseeded, so every run bills the same orders.
  std::vector<input_line> lines;
  for (std::size_t number = 1; number <= count; ++number) {
    json order{{"id", fmt::format("o-{}", number)},
               {"customer", fmt::format("c-{}", random() % 500)},
               {"amount", static_cast<double>(100 + random() % 20'000) / 100}};
    const auto flaw = random() % 300;
    if (flaw == 0) order.erase("id");
    if (flaw == 1) order["amount"] = -1;
    std::string text = order.dump();
    if (flaw == 2) text.pop_back();
    lines.push_back(keyed(number, std::move(text), key_field));
  }
  return lines;
}

}  // namespace demo

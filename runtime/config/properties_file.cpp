#include "config/properties_file.hpp"

#include <absl/strings/ascii.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <fstream>
#include <optional>
#include <span>
#include <system_error>
#include <vector>

#include "config/text.hpp"

namespace troupe::config {
namespace {

constexpr std::string_view blanks = " \t\f";
constexpr const char* byte_order_mark = "\xEF\xBB\xBF";
constexpr const char* no_break_space = "\xC2\xA0";  // Comes with text copied from a web page.

std::string_view skip_blanks(std::string_view text) {
  return text.substr(std::min(text.find_first_not_of(blanks), text.size()));
}

/// The lines of `text`, with no spaces at their ends. Files that were joined have a byte-order mark in the middle.
std::vector<std::string> lines_of(std::string_view text) {
  const auto plain = absl::StrReplaceAll(std::string{text},
                                         {{byte_order_mark, ""}, {no_break_space, " "}, {"\r\n", "\n"}, {"\r", "\n"}});
  std::vector<std::string> lines = absl::StrSplit(plain, '\n');
  for (auto& line : lines) absl::StripTrailingAsciiWhitespace(&line);
  return lines;
}

/// Whether `line` ends in an odd number of backslashes.
bool continues(std::string_view line) { return (line.size() - (line.find_last_not_of('\\') + 1)) % 2 == 1; }

/// Takes one line, with its continuations, off the front of `lines`.
std::string take_joined(std::span<const std::string>& lines) {
  std::string joined;
  while (!lines.empty()) {
    const auto part = skip_blanks(lines.front());
    lines = lines.subspan(1);
    joined += part;
    if (!continues(part)) break;
    joined.pop_back();
    // An empty line ends the value, unless the indent after it shows that the file is only double-spaced.
    const auto next = std::ranges::find_if_not(lines, &std::string::empty);
    if (next != lines.end() && next->find_first_of(blanks) == 0) lines = {next, lines.end()};
  }
  return joined;
}

/// Takes a run of `\uXXXX` off the front of `text`, as UTF-8. One character may need two of them.
std::optional<std::string> take_unicode(std::string_view& text) {
  std::u16string units;
  for (; text.starts_with("\\u"); text.remove_prefix(6)) {
    const std::string digits{text.substr(2, 4)};
    std::uint16_t unit = 0;
    const auto* end = std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr;
    if (end - digits.data() != 4) return std::nullopt;
    units += static_cast<char16_t>(unit);
  }
  try {
    // A path is the standard library's one converter that is not deprecated. The space exposes a final half pair.
    const auto bytes = std::filesystem::path{units + u' '}.u8string();
    return std::string{bytes.begin(), bytes.end() - 1};
  } catch (const std::system_error&) {
    return std::nullopt;
  }
}

bool is_utf8(std::string_view text) {
  try {
    return !std::filesystem::path{std::u8string{text.begin(), text.end()} + u8' '}.u16string().empty();
  } catch (const std::system_error&) {
    return false;
  }
}

/// Takes text off the front of `rest`, up to one of `stops` that is not escaped. Nothing if an escape is broken.
std::optional<std::string> take_unescaped(std::string_view& rest, std::string_view stops) {
  constexpr std::string_view letters = "tnrf";
  constexpr std::string_view controls = "\t\n\r\f";
  std::string text;
  while (!rest.empty() && stops.find(rest.front()) == std::string_view::npos) {
    if (rest.starts_with("\\u")) {
      const auto characters = take_unicode(rest);
      if (!characters) return std::nullopt;
      text += *characters;
    } else if (rest.front() == '\\' && rest.size() > 1) {
      const auto letter = letters.find(rest[1]);
      text += letter == std::string_view::npos ? rest[1] : controls[letter];
      rest.remove_prefix(2);
    } else {
      text += rest.front();
      rest.remove_prefix(1);
    }
  }
  return text;
}

/// The messages quote nothing, since a line that cannot be read may hold a secret.
void parse_line(std::string_view line, const std::string& origin, reading& into) {
  if (!is_utf8(line)) {
    into.problems.push_back(origin + ": this line is not UTF-8; save the file as UTF-8");
    return;
  }
  auto key = take_unescaped(line, "=: \t\f");
  line = skip_blanks(line);
  if (line.starts_with('=') || line.starts_with(':')) line = skip_blanks(line.substr(1));
  auto value = take_unescaped(line, "");
  if (key && value) {
    absl::StripTrailingAsciiWhitespace(&*value);
    into.entries.push_back({std::move(*key), std::move(*value), origin});
  } else {
    into.problems.push_back(origin + R"(: \u must start a character such as \u00e9; write a backslash as \\)");
  }
}

reading refused(const std::string& name, std::string_view why) {
  return {{}, {fmt::format("{}: {}", printable(name), why)}, {}};
}

}  // namespace

reading parse_properties(std::string_view text, const std::string& name) {
  if (text.size() > largest_file) {
    return refused(name, fmt::format("larger than the limit of {} MiB; give a properties file", largest_file >> 20U));
  }
  if (text.find('\0') != std::string_view::npos) {
    return refused(name, "not UTF-8 text (UTF-16, or binary); save the properties as UTF-8");
  }
  reading result;
  const auto lines = lines_of(text);
  for (std::span<const std::string> rest = lines; !rest.empty();) {
    const auto start = skip_blanks(rest.front());
    if (start.empty() || start.starts_with('#') || start.starts_with('!')) {
      rest = rest.subspan(1);
      continue;
    }
    if (result.entries.size() + result.problems.size() == most_properties) {
      return refused(name,
                     fmt::format("more than the limit of {} properties; give a properties file", most_properties));
    }
    const auto origin = fmt::format("{}:{}", printable(name), lines.size() - rest.size() + 1);
    if (const auto line = take_joined(rest); !line.empty()) parse_line(line, origin, result);
  }
  return result;
}

reading read_properties_file(const std::filesystem::path& file) {
  std::string text(largest_file + 1, '\0');
  std::ifstream stream{file, std::ios::binary};
  stream.read(text.data(), std::ssize(text));
  if (!stream.is_open() || stream.bad()) {
    const auto why = std::generic_category().message(errno);
    return refused(file.string(), fmt::format("cannot read this properties file ({}); check the path", why));
  }
  text.resize(static_cast<std::size_t>(stream.gcount()));
  return parse_properties(text, file.string());
}

}  // namespace troupe::config

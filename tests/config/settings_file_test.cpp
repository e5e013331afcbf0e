// The syntax of properties files.
#include <fmt/format.h>

#include <string>

#include "config/properties_file.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"

namespace troupe::config {
namespace {

using Catch::Matchers::ContainsSubstring;
using namespace std::string_literals;

/// The entries as `[key|value]`, then the problems.
std::string parsed(const std::string& text) {
  const auto result = parse_properties(text, "a.properties");
  std::string all;
  for (const auto& each : result.entries) all += fmt::format("[{}|{}]", each.key, each.value);
  for (const auto& problem : result.problems) all += problem;
  return all;
}

TEST_CASE("a properties file gives the same result however it was saved") {
  const std::string text = GENERATE(
      as<std::string>{}, "x=1\ny=two words\n", "x=1\ny=two words", "x=1\r\ny=two words\r\n", "x=1\ry=two words\r",
      "\xEF\xBB\xBFx=1\n\xEF\xBB\xBFy=two words\n", "\n\n  x = 1  \n \t\n\ty\t=\ttwo words\t\n\n",
      "x: 1\ny two words\n", "x=\u00a01\u00a0\ny\u00a0=two words\n", "# one\\\nx=1\n ! caf\xE9\ny=two words\n",
      "x=1\ny=two \\\n    words\n", "x=1\r\ny=two \\  \r\n\r\n    words\r\n", "x=1\\\n\ny=two words\\");
  CAPTURE(text);
  CHECK(parsed(text) == "[x|1][y|two words]");
}

TEST_CASE("escapes in a properties file mean what they do in Java") {
  CHECK(parsed(R"(a\=b\ c=C\:\\certs\\)"
               "\nx=1") == R"([a=b c|C:\certs\][x|1])");
  CHECK(parsed(R"(x=a\tb\nc)") == "[x|a\tb\nc]");
  CHECK(parsed("x=caf\\u00e9 \\uD83D\\uDE00 caf\u00e9") == "[x|caf\u00e9 \U0001F600 caf\u00e9]");
  CHECK(parsed("x==a:b #c\ny") == "[x|=a:b #c][y|]");
  CHECK(parsed("x=a\\\n  #b") == "[x|a#b]");
}

TEST_CASE("a property's origin is the line where it starts") {
  const auto result = parse_properties("# note\r\nx=a\\\r\n  b\r\n\r\ny=2\r\n", "a.properties");
  REQUIRE(result.entries.size() == 2);
  CHECK(result.entries[0].origin == "a.properties:2");
  CHECK(result.entries[1].origin == "a.properties:5");
}

TEST_CASE("a line that cannot be read is reported by number, unquoted, and the rest is still read") {
  const std::string value = GENERATE("C:\\users", "\\u12", "\\uD83D", "\\uDE00!", "caf\xE9", "\xC3");
  const auto result = parsed("x=hush" + value + "\ny=2");
  CHECK_THAT(result, ContainsSubstring("[y|2]a.properties:1: "));
  CHECK_THAT(result, !ContainsSubstring("hush"));
}

TEST_CASE("a UTF-16 file is refused with the encoding to use") {
  CHECK_THAT(parsed("\xFF\xFEx\0=\0y\0"s), ContainsSubstring("save the properties as UTF-8"));
}

TEST_CASE("a properties file is read up to the stated limits and refused beyond them") {
  CHECK(parsed(std::string(largest_file - 3, ' ') + "x=1") == "[x|1]");
  CHECK_THAT(parsed(std::string(largest_file + 1, ' ')), ContainsSubstring("limit of 1 MiB"));

  std::string lines;
  for (std::size_t i = 0; i < most_properties; ++i) lines += "x=1\n";
  CHECK(parse_properties(lines, "a").entries.size() == most_properties);
  CHECK_THAT(parsed(lines + "x=1"), ContainsSubstring("limit of 1000 properties"));
}

TEST_CASE("a missing file and a directory are reported with the cause") {
  CHECK_THAT(read_properties_file(test::source_dir() / "absent").problems.at(0), ContainsSubstring("No such file"));
  CHECK_THAT(read_properties_file(test::source_dir()).problems.at(0), ContainsSubstring("directory"));
}

}  // namespace
}  // namespace troupe::config

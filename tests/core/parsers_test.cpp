// Properties of the parsers, on generated input. The checks are those of the fuzzers.
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "fuzz/headers_checks.hpp"
#include "fuzz/jaas_checks.hpp"
#include "fuzz/metadata_checks.hpp"
#include "fuzz/properties_checks.hpp"
#include "support/check_property.hpp"

namespace troupe::fuzz {
namespace {

using namespace std::string_literals;
using strings = std::vector<std::string>;
using test::check_property;

// These draw inside a property, which can then shrink what they drew.
int below(int limit) { return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(0, limit)); }
std::string one_of(const strings& choices) {
  return choices[static_cast<std::size_t>(below(static_cast<int>(choices.size())))];
}

std::string text_of(const strings& pieces, int most = 12) {
  std::string text;
  for (int left = below(most + 1); left > 0; --left) text += one_of(pieces);
  return text;
}

// Bytes that look like the sizes in a packed header.
std::string bytes() { return text_of({"a", "\0"s, "\1", "\xFF", "\xFF\xFF\xFF\xFF"}, 3); }
std::optional<std::string> bytes_or_null() { return below(4) == 0 ? std::nullopt : std::optional{bytes()}; }

}  // namespace

TEST_CASE("edited metadata with a right checksum is ignored, or survives being written again") {
  int accepted = 0;
  int ignored = 0;
  check_property(
      [&] {
        const std::int64_t offset = below(2) == 0 ? below(1'000) : INT64_MAX - 100 - below(1'000);
        const std::int64_t begin = offset + 1 + below(50);
        std::string body = without_checksum(core::to_metadata({offset, {{begin, begin + 1 + below(50)}}}));
        const std::size_t at = body.size() - static_cast<std::size_t>(below(8));
        body.replace(at, static_cast<std::size_t>(below(3)), text_of({"A", "AAAA", "B", "_", "g", "w", "=", " "}, 6));
        ++(check_metadata(offset, with_checksum(body)) ? accepted : ignored);
      },
      500);
  CHECK(accepted > 50);
  CHECK(ignored > 50);
}

TEST_CASE("any keys and values are read from a properties file, whatever its layout") {
  check_property([] {
    const strings letters{"a", "u", " ",  "\t",     "\n",     "=",      ":",
                          "#", "!", "\\", "\u00e9", "\u00A0", "\uFEFF", "\U0001F600"};
    config::reading wanted;
    std::string file;
    for (int left = below(5); left > 0; --left) {
      wanted.entries.push_back({text_of(letters) + "k", text_of(letters) + "v", ""});
      file += one_of({"", "  ", "\n", "# note\\\n", "\t! note\n"}) + escaped_for_properties(wanted.entries.back().key) +
              one_of({"=", " = ", ":", " ", "=\\\n    "}) + escaped_for_properties(wanted.entries.back().value) +
              one_of({"\n", "\r\n", "\r", " \n"});
    }
    const config::reading read = config::parse_properties(file, "a");
    RC_ASSERT(read.problems.empty() && same_properties(read, wanted));
  });
}

TEST_CASE("what is read from any properties file can be written again, and does not depend on line ends") {
  check_property(
      [] {
        check_properties(text_of({"a", "=", ":", " ", "#", "\n", "\n", "\\", "\\\n", "\\u", "00e9", "\\uD83D",
                                  "\\uDE00", "\u00e9", "\xC3", "\u00A0", "\uFEFF"},
                                 20));
      },
      500);
}

TEST_CASE("any user and password are read from a JAAS line") {
  check_property([] {
    const strings letters{"a", " ", "\n", "\"", "'", "\\", ";", "=", "#", "\0"s, "\xFF"};
    check_login({text_of(letters), text_of(letters)});
  });
}

TEST_CASE("any JAAS line gives a whole login or one mistake") {
  check_property(
      [] {
        check_jaas(one_of({"", "ScramLoginModule required ", "PlainLoginModule required username=a password="}) +
                   text_of({" username=", " password=", " tokenauth=", "a", " ", "\"", "'", "\\", ";", "=", "#"}, 8));
      },
      500);
}

TEST_CASE("any keys, values and headers come out of a chunk as they went in") {
  check_property([] {
    std::vector<output> records;
    for (int left = below(5); left > 0; --left) {
      records.push_back({.key = bytes_or_null(), .value = bytes_or_null()});
      for (int more = below(6); more > 0; --more) records.back().headers.push_back({bytes(), bytes_or_null()});
    }
    check_packing(records);
  });
}

}  // namespace troupe::fuzz

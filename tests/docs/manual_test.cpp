// The manual's C++ is code that the build compiles.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <string>
#include <vector>

#include "observe/http/metrics.hpp"
#include "support/catch.hpp"
#include "support/paths.hpp"

namespace {

namespace fs = std::filesystem;

std::string without_spaces(const fs::path& file) {
  std::ifstream text{file};
  return {std::istream_iterator<char>{text}, {}};
}

}  // namespace

TEST_CASE("every C++ block in the manual is part of an example") {
  const fs::path root = troupe::test::source_dir();
  std::string examples = without_spaces(root / "apps/samples/hello/hello.cpp");
  for (const auto& file : fs::directory_iterator{root / "docs/examples"}) examples += without_spaces(file);
  std::string manual = without_spaces(root / "README.md");
  for (const auto& file : fs::recursive_directory_iterator{root / "docs"}) {
    if (file.path().extension() == ".md") manual += without_spaces(file);
  }

  const std::string opening = "```cpp";
  REQUIRE(manual.find(opening) != std::string::npos);
  for (auto at = manual.find(opening); at != std::string::npos; at = manual.find(opening, at)) {
    at += opening.size();
    const std::string block = manual.substr(at, manual.find("```", at) - at);
    INFO(block);
    CHECK(examples.find(block) != std::string::npos);
  }
}

TEST_CASE("the manual's table of metrics is the declared one") {
  std::ifstream file{troupe::test::source_dir() / "docs/operations/monitoring.md"};
  const std::string page{std::istreambuf_iterator<char>{file}, {}};
  const std::string table = troupe::observe::metrics_as_markdown();
  INFO(table);
  CHECK(page.find(table + "\n") != std::string::npos);
}

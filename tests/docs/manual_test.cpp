// The manual's C++ is code that the build compiles, and its links lead somewhere.
#include <cctype>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>
#include <regex>
#include <set>
#include <sstream>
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

/// Every Markdown file below `root`, apart from those in hidden directories and in builds.
std::vector<fs::path> markdown_files(const fs::path& root) {
  std::vector<fs::path> found;
  for (fs::recursive_directory_iterator each{root}, end; each != end; ++each) {
    const fs::path& path = each->path();
    if (path.filename().string().starts_with('.') || path == root / "build" || fs::exists(path / "CMakeCache.txt")) {
      each.disable_recursion_pending();
    } else if (path.extension() == ".md") {
      found.push_back(path);
    }
  }
  return found;
}

/// A page's C++ blocks, without spaces.
std::vector<std::string> cpp_blocks(const fs::path& file) {
  const std::string page = without_spaces(file);
  const std::string opening = "```cpp";
  std::vector<std::string> blocks;
  for (auto at = page.find(opening); at != std::string::npos; at = page.find(opening, at)) {
    at += opening.size();
    blocks.push_back(page.substr(at, page.find("```", at) - at));
  }
  return blocks;
}

/// The anchor that GitHub gives a heading.
std::string anchor_of(const std::string& heading) {
  static const std::regex link_target{R"(\]\([^)]*\))"};
  std::string anchor;
  for (const unsigned char each : std::regex_replace(heading, link_target, "")) {
    if (each == ' ') anchor += '-';
    if (std::isalnum(each) != 0 || each == '-' || each == '_') anchor += static_cast<char>(std::tolower(each));
  }
  return anchor;
}

struct markdown_page {
  std::set<std::string> anchors;
  std::vector<std::string> links;  ///< Only the relative ones.
};

/// Finds the headings and links that are outside code.
markdown_page read_markdown(std::istream&& text) {
  static const std::regex fence{R"(^\s*```)"};
  static const std::regex heading{R"(#+ +(.*\S) *)"};
  static const std::regex code{"`[^`]*`"};
  static const std::regex link{R"((?:\]\(|^\[[^\]]+\]: +)([^)\s]+))"};
  static const std::regex absolute{"^[a-z]+:"};

  markdown_page page;
  std::map<std::string, int> repeats;
  bool in_code = false;
  for (std::string line; std::getline(text, line);) {
    if (std::regex_search(line, fence)) in_code = !in_code;
    if (in_code) continue;
    if (std::smatch found; std::regex_match(line, found, heading)) {
      const std::string anchor = anchor_of(found[1]);
      const int earlier = repeats[anchor]++;
      page.anchors.insert(earlier == 0 ? anchor : anchor + '-' + std::to_string(earlier));
    }
    const std::string prose = std::regex_replace(line, code, "");
    for (std::sregex_iterator each{prose.begin(), prose.end(), link}, end; each != end; ++each) {
      if (!std::regex_search(each->str(1), absolute)) page.links.push_back(each->str(1));
    }
  }
  return page;
}

/// Each of the pages' links that leads to no file, or to no heading of a page, as "FILE: LINK".
std::vector<std::string> broken_links(const std::map<fs::path, markdown_page>& pages) {
  std::vector<std::string> broken;
  for (const auto& [file, page] : pages) {
    for (const std::string& link : page.links) {
      const auto hash = link.find('#');
      const fs::path target = hash == 0 ? file : (file.parent_path() / link.substr(0, hash)).lexically_normal();
      const auto known = pages.find(target);
      const bool leads_somewhere =
          known == pages.end() ? fs::exists(target)
                               : hash == std::string::npos || known->second.anchors.contains(link.substr(hash + 1));
      if (!leads_somewhere) broken.push_back(file.string() + ": " + link);
    }
  }
  return broken;
}

}  // namespace

TEST_CASE("every C++ block in the manual is part of an example") {
  const fs::path root = troupe::test::source_dir();
  std::string examples = without_spaces(root / "apps/samples/hello/hello.cpp");
  for (const auto& file : fs::directory_iterator{root / "docs/examples"}) examples += without_spaces(file);
  // The tutorial is an example itself: tests/docs/tutorial compiles its blocks.
  const std::vector<std::string> tutorial = cpp_blocks(root / "docs/guide/tutorial.md");
  REQUIRE_FALSE(tutorial.empty());
  for (const std::string& block : tutorial) examples += block;

  std::vector<fs::path> pages = markdown_files(root / "docs");
  pages.push_back(root / "README.md");
  for (const fs::path& page : pages) {
    for (const std::string& block : cpp_blocks(page)) {
      INFO(page.string() << ": " << block);
      CHECK(examples.find(block) != std::string::npos);
    }
  }
}

TEST_CASE("every relative link in the project's Markdown leads somewhere") {
  const fs::path root = fs::canonical(troupe::test::source_dir());
  std::map<fs::path, markdown_page> pages;
  for (const fs::path& file : markdown_files(root)) pages[file] = read_markdown(std::ifstream{file});

  REQUIRE_FALSE(pages.at(root / "README.md").links.empty());
  for (const std::string& each : broken_links(pages)) FAIL_CHECK(each);
}

TEST_CASE("the check of links finds a missing file and a missing heading, and passes over code") {
  const std::map<fs::path, markdown_page> pages{
      {"made-up/a.md", read_markdown(std::istringstream{"# `on_error`, and [more](b.md)\n"
                                                        "[1](#on_error-and-more) [2](b.md#limits-1) [3](https://x.y)\n"
                                                        "[4](#nowhere) [5](b.md#comment) ![6](gone.png) `[&](code)`\n"
                                                        "[7]: gone.md\n"})},
      {"made-up/b.md", read_markdown(std::istringstream{"## Limits\n## Limits\n```sh\n# comment\n[](code)\n```\n"})}};

  CHECK(broken_links(pages) == std::vector<std::string>{"made-up/a.md: #nowhere", "made-up/a.md: b.md#comment",
                                                        "made-up/a.md: gone.png", "made-up/a.md: gone.md"});
}

TEST_CASE("the manual's table of metrics is the declared one") {
  std::ifstream file{troupe::test::source_dir() / "docs/operations/monitoring.md"};
  const std::string page{std::istreambuf_iterator<char>{file}, {}};
  const std::string table = troupe::observe::metrics_as_markdown();
  INFO(table);
  CHECK(page.find(table + "\n") != std::string::npos);
}

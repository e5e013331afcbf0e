#include "support/scribe.hpp"

#include <fstream>
#include <map>

#include "support/paths.hpp"

namespace troupe::test {

strings scribe_command(const scene& test, strings flags) {
  flags.insert(flags.begin(), {bin_dir() / "scribe", "-b", kafka_bootstrap(), "-G", test.name, "--topic", test.name,
                               "--file", test.directory / "handled"});
  return flags;
}

process start_scribe(const scene& test, const std::string& name, strings flags) {
  return process{scribe_command(test, std::move(flags)), test.directory / name};
}

tally::tally(const scene& test) {
  std::ifstream file{test.directory / "handled"};
  std::map<std::string, std::int64_t> last;
  place at;
  for (std::string key; file >> at.first >> at.second >> key;) {
    if (!handled.insert(at).second) {
      ++repeated;
    } else if (std::exchange(last[key], at.second) > at.second) {
      ++out_of_order;
    }
  }
}

bool prints(const process& child, const std::string& text) {
  return eventually([&] { return child.printed().find(text) != std::string::npos; });
}

}  // namespace troupe::test

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <csignal>
#include <iostream>
#include <map>
#include <regex>
#include <string>
#include <vector>

#include "command/commands.hpp"
#include "kafka/tools/embedded_broker.hpp"

namespace troupe::command {
namespace {

constexpr auto description = R"(Runs a stand-in for Kafka on a free loopback port, and prints its address.
It keeps the last 5 MiB of each partition, in memory, and has no admin calls and no transactions.
A producer creates a missing topic, with 4 partitions.)";

/// Partition counts by name, from `NAME[:PARTITIONS]`.
std::map<std::string, int> parse_topics(const std::vector<std::string>& specs) {
  const std::regex form{"([A-Za-z0-9._-]{1,249})(?::([1-9][0-9]{0,3}))?"};
  std::map<std::string, int> topics;
  for (const std::string& spec : specs) {
    std::smatch parts;
    if (!std::regex_match(spec, parts, form)) {
      throw CLI::ValidationError{"--topic", fmt::format("{:?} is not like orders or orders:6. A name has letters, "
                                                        "digits, '.', '_' and '-'; the count is from 1 to 9999",
                                                        spec)};
    }
    if (!topics.emplace(parts[1], parts[2].matched ? std::stoi(parts[2]) : 1).second) {
      throw CLI::ValidationError{"--topic", fmt::format("{} is given twice", parts.str(1))};
    }
  }
  return topics;
}

}  // namespace

int broker(int argc, const char* const* argv) {
  CLI::App flags{description, argv[0]};
  std::vector<std::string> specs;
  std::map<std::string, int> topics;
  flags.add_option("-t,--topic", specs, "A topic to create; may be repeated")->type_name("NAME[:PARTITIONS]");
  try {
    flags.parse(argc, argv);
    topics = parse_topics(specs);
  } catch (const CLI::ParseError& error) {
    return flags.exit(error) == 0 ? 0 : 2;
  }

  // Blocked before any thread starts, so that only sigwait sees them.
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGINT);
  sigaddset(&endings, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &endings, nullptr);

  kafka::embedded_broker cluster;
  for (const auto& [name, partitions] : topics) cluster.create_topic(name, partitions);
  std::cerr << "The broker runs until Ctrl-C, and then forgets everything. Pass this address to -b:\n";
  std::cout << cluster.bootstrap() << '\n' << std::flush;

  int signal = 0;
  sigwait(&endings, &signal);
  return 0;
}

}  // namespace troupe::command

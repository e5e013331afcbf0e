#include "job.hpp"

#include <CLI/CLI.hpp>
#include <iostream>
#include <nlohmann/json.hpp>
#include <vector>

namespace race {
namespace {

void print(const result& round) {
  nlohmann::json line = round.figures;
  line["seconds"] = round.elapsed.count();
  line["cpu_seconds"] = round.cpu.count();
  line["records"] = round.records;
  line["offset_sum"] = round.offset_sum;
  std::cout << line << '\n' << std::flush;
}

}  // namespace

int compete(int argc, char** argv, const std::string& description, const std::function<result(const job&)>& round) {
  const std::map<std::string, work> works{{"none", work::none},     {"spin", work::spin},   {"sleep", work::sleep},
                                          {"jitter", work::jitter}, {"async", work::async}, {"count", work::count},
                                          {"entity", work::entity}};
  const std::map<std::string, scene> scenes{{"backlog", scene::backlog},
                                            {"stall", scene::stall},
                                            {"idle", scene::idle},
                                            {"latency", scene::latency},
                                            {"handover", scene::handover}};
  job asked;
  std::string group;
  std::string work_name = "none";
  std::string scene_name = "backlog";
  std::vector<std::string> overrides;
  int rounds = 1;
  unsigned micros = 0;
  CLI::App flags{"A contender of ./dev bench; see docs/internals/performance.md"};
  flags.set_version_flag("--describe", description, "Print the version and the settings");
  flags.add_option("--brokers", asked.brokers)->required();
  flags.add_option("--topic", asked.topic)->required();
  flags.add_option("--group", group)->required();
  flags.add_option("--records", asked.records)->required()->check(CLI::PositiveNumber);
  flags.add_option("--rounds", rounds)->check(CLI::PositiveNumber);
  flags.add_option("--concurrency", asked.concurrency)->check(CLI::PositiveNumber);
  flags.add_option("--work", work_name)->check(CLI::IsMember(works));
  flags.add_option("--micros", micros);
  flags.add_option("--emit", asked.emit);
  flags.add_option("--sink", asked.sink)->check(CLI::PositiveNumber);
  flags.add_option("--scene", scene_name)->check(CLI::IsMember(scenes));
  flags.add_option("--partitions", asked.partitions)->check(CLI::PositiveNumber);
  flags.add_option("--rate", asked.rate)->check(CLI::PositiveNumber);
  flags.add_option("-X", overrides, "key=value for the consumer, to try another setting");
  CLI11_PARSE(flags, argc, argv);
  asked.work = works.at(work_name);
  asked.scene = scenes.at(scene_name);
  asked.length = std::chrono::microseconds{micros};

  try {
    for (const std::string& each : overrides) {
      const auto sign = each.find('=');
      if (sign == std::string::npos) throw std::invalid_argument{"-X takes key=value"};
      asked.overrides[each.substr(0, sign)] = each.substr(sign + 1);
    }
    for (int number = 0; number < rounds; ++number) {
      asked.group = group + "-" + std::to_string(number);
      print(round(asked));
    }
  } catch (const unsupported& error) {
    std::cerr << error.what() << '\n';
    return 3;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}

}  // namespace race

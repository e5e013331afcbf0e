// Fills a topic for the benchmark. The same options give the same records.
#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <random>
#include <vector>

#include "clients.hpp"

namespace {

struct shape {
  std::int64_t records = 0;
  int partitions = 1;
  std::size_t bytes = 100;
  std::size_t keys = 1;
  bool zipf = false;
};

void fill(const std::string& brokers, const std::string& topic, const shape& wanted) {
  std::vector<double> weights;
  for (std::size_t rank = 1; rank <= wanted.keys; ++rank) {
    weights.push_back(wanted.zipf ? 1 / static_cast<double>(rank) : 1);
  }
  std::discrete_distribution<int> pick{weights.begin(), weights.end()};
  std::mt19937 random{1};
  std::string value(wanted.bytes, ' ');
  std::ranges::generate(value, [&] { return static_cast<char>('a' + random() % 26); });

  // There is room and time for every partition's batch to fill, so that more partitions do not mean smaller batches.
  race::writer output{
      brokers, topic, {{"batch.size", "65536"}, {"linger.ms", "2000"}, {"queue.buffering.max.messages", "1000000"}}};
  for (std::int64_t number = 0; number < wanted.records; ++number) {
    const int key = pick(random);
    output.write(std::to_string(key), value, key % wanted.partitions);
  }
  output.flush();
}

}  // namespace

int main(int argc, char** argv) {
  std::string brokers;
  std::string topic;
  shape wanted;
  CLI::App flags{"Fills a topic for ./dev bench"};
  flags.add_option("--brokers", brokers)->required();
  flags.add_option("--topic", topic)->required();
  flags.add_option("--records", wanted.records)->required()->check(CLI::PositiveNumber);
  flags.add_option("--partitions", wanted.partitions, "How many of the topic's get records")
      ->check(CLI::PositiveNumber);
  flags.add_option("--bytes", wanted.bytes, "Of each value");
  flags.add_option("--keys", wanted.keys, "Each record draws one of so many")->check(CLI::PositiveNumber);
  flags.add_flag("--zipf", wanted.zipf, "Key n is drawn 1/n as often as the first");
  CLI11_PARSE(flags, argc, argv);
  try {
    fill(brokers, topic, wanted);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}

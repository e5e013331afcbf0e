// What the scripts that test `troupe dlq` need of Kafka, and kcat cannot do.
#include <fmt/format.h>

#include <cstdio>
#include <string>
#include <troupe/troupe.hpp>
#include <vector>

#include "core/formats/dead_letter.hpp"
#include "core/offsets/progress.hpp"
#include "kafka/tools/cluster_client.hpp"

namespace {

using arguments = std::vector<std::string>;
using troupe::kafka::cluster_client;

// create TOPIC PARTITIONS [KEY=VALUE]...
void create(cluster_client cluster, const arguments& given) {
  troupe::kafka::properties config;
  for (const std::string& each : std::span{given}.subspan(2)) {
    config[each.substr(0, each.find('='))] = each.substr(each.find('=') + 1);
  }
  cluster.create_topic(given.at(0), std::stoi(given.at(1)), config);
}

// letters SOURCE GROUP COUNT [VALUE_SIZE]: as Troupe writes them. Number N has the key kN and the offset N, and goes
// round the partitions. Even ones were declined, and odd ones timed out.
void write_letters(cluster_client cluster, const arguments& given) {
  const std::string topic = given.at(0) + "-dlt";
  const int partitions = cluster.describe().topics.at(topic);
  const int count = std::stoi(given.at(2));
  const std::string value(given.size() > 3 ? std::stoul(given.at(3)) : 1, 'v');
  std::vector<troupe::output> letters;
  for (int number = 0; number < count; ++number) {
    const troupe::topic_partition source{given.at(0), number % partitions};
    const std::string key = fmt::format("k{}", number);
    const std::string bytes = key + value;
    const troupe::detail::record_data original{.source = &source,
                                               .bytes = bytes.data(),
                                               .offset = number,
                                               .timestamp_ms = 1'700'000'000'000,
                                               .lane = 0,
                                               .key_size = static_cast<std::uint32_t>(key.size()),
                                               .value_size = static_cast<std::uint32_t>(value.size()),
                                               .headers_size = 0,
                                               .stamped_by = troupe::detail::timestamp_type::create_time,
                                               .has_key = true,
                                               .has_value = true};
    const troupe::core::failure why{number % 2 == 0 ? "declined" : "timeout", fmt::format("order {} failed", number)};
    letters.push_back(troupe::core::make_dead_letter(original, topic, {given.at(1), why, 3}));
    if (letters.size() == 10'000 || number == count - 1) cluster.produce(std::exchange(letters, {}));
  }
}

// consume TOPIC GROUP REPLAYS: prints each call, and rejects a record until it has been replayed that often.
int consume(const std::string& brokers, const arguments& given) {
  const int needed = std::stoi(given.at(2));
  troupe::consumer app{troupe::settings{}.set("bootstrap.servers", brokers).set("group.id", given.at(1))};
  app.route(given.at(0), [needed](const troupe::record& r) -> troupe::outcome {
    const int replays = std::stoi(std::string{r.header("troupe_dlt-replays").value_or("0")});
    fmt::print("{} {} {}@{} {} {}\n", r.key(), r.value(), r.partition(), r.offset(), replays, r.headers().size());
    std::fflush(stdout);
    return replays >= needed ? troupe::done : troupe::reject("no funds");
  });
  return app.run();
}

// Prints each call, with the partition that this instance serves and how many calls it has had.
class tally {
 public:
  void on_start(const troupe::topic_partition& served) { served_ = served; }
  void handle(const troupe::record& r) {
    fmt::print("{} {}[{}] {}\n", r.key(), served_.topic, served_.partition, ++calls_);
    std::fflush(stdout);
  }

 private:
  troupe::topic_partition served_;
  int calls_ = 0;
};

// tally TOPIC GROUP: a per_partition route.
int run_tallies(const std::string& brokers, const arguments& given) {
  troupe::consumer app{troupe::settings{}.set("bootstrap.servers", brokers).set("group.id", given.at(1))};
  app.route(given.at(0), troupe::spawn<tally>(), {.scope = troupe::scope::per_partition});
  return app.run();
}

}  // namespace

// usage: dlq_peer BROKERS VERB ARGUMENTS...
int main(int argc, char** argv) {
  const arguments all{argv + 1, argv + argc};
  const std::string& brokers = all.at(0);
  const std::string& verb = all.at(1);
  const arguments given{all.begin() + 2, all.end()};
  if (verb == "consume") return consume(brokers, given);
  if (verb == "tally") return run_tallies(brokers, given);
  if (verb == "create") {
    create(cluster_client{brokers}, given);
  } else if (verb == "letters") {
    write_letters(cluster_client{brokers}, given);
  } else if (verb == "delete") {
    cluster_client{brokers}.delete_topic(given.at(0));
  } else if (verb == "commit") {  // TOPIC GROUP
    cluster_client{brokers}.commit(given.at(1), {given.at(0), 0}, {});
  } else if (verb == "claim") {  // TOPIC GROUP [PARTITION]: what a Troupe member leaves when it is killed.
    const troupe::topic_partition source{given.at(0), given.size() > 2 ? std::stoi(given.at(2)) : 0};
    cluster_client{brokers}.commit(given.at(1), source, {0, troupe::core::to_metadata({.marks = {.open = true}})});
  } else if (verb == "grow") {  // TOPIC PARTITIONS
    cluster_client{brokers}.grow_topic(given.at(0), std::stoi(given.at(1)));
  } else if (verb == "setting") {  // TOPIC KEY
    fmt::print("{}\n", cluster_client{brokers}.topic_config(given.at(0)).at(given.at(1)));
  } else {
    return 2;
  }
}

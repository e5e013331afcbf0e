// What the scripts that test `troupe lag` and `troupe status` need, and kcat cannot do.
#include <stdexcept>
#include <string>
#include <string_view>
#include <troupe/troupe.hpp>
#include <vector>

#include "kafka/tools/cluster_client.hpp"

namespace {

// A record whose value begins with `stuck` fails for ever, with that value as its error.
int consume(int argc, char** argv) {
  std::string topic;
  troupe::consumer app{troupe::settings::from_args(argc, argv, {{"--topic", &topic}})};
  app.route(topic,
            [](const troupe::record& each) {
              if (each.value().starts_with("stuck")) throw std::runtime_error{std::string{each.value()}};
            },
            {.retry = {.attempts = 1}, .on_exhausted = troupe::on_exhausted::hold_lane});
  return app.run();
}

}  // namespace

// usage: command_peer commit BROKERS GROUP TOPIC PARTITION OFFSET METADATA
//        command_peer --topic TOPIC SETTINGS...
int main(int argc, char** argv) {
  const std::vector<std::string> given{argv + 1, argv + argc};
  if (given.at(0) != "commit") return consume(argc, argv);
  troupe::kafka::cluster_client{given.at(1)}.commit(given.at(2), {given.at(3), std::stoi(given.at(4))},
                                                    {std::stoll(given.at(5)), given.at(6)});
}

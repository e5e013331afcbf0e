// A consumer whose slow tenants must wait while a file exists. A record's key is its tenant, or `TENANT/ANYTHING`.
// It uses only what the first release has, so that it can be built against that too.
#include <chrono>
#include <filesystem>
#include <string>
#include <troupe/troupe.hpp>

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  std::string topic;
  std::string outage;
  std::string lane_prefix;
  const troupe::settings config = troupe::settings::from_args(
      argc, argv,
      {{"--topic", &topic, "Its outputs go to TOPIC-out, and have their records' offsets for values"},
       {"--outage", &outage, "While this file exists, tenants whose names begin with slow are put off"},
       {"--lane-prefix", &lane_prefix, "Use a lane_key: this, and the tenant"}});

  troupe::route_options options{.concurrency = 4, .retry = {.attempts = 1'000'000}};
  if (!lane_prefix.empty()) {
    options.lane_key = [&](const troupe::record& r) {
      return lane_prefix + std::string{r.key().substr(0, r.key().find('/'))};
    };
  }
  const auto handle = [&](const troupe::record& r, troupe::context& ctx) {
    if (r.key().starts_with("slow") && std::filesystem::exists(outage)) return troupe::retry("later", 2s);
    ctx.emit({.topic = topic + "-out",
              .key = std::string{r.key()},
              .value = std::to_string(r.offset()),
              .partition = r.partition()});
    return troupe::done;
  };
  troupe::consumer app{config};
  app.route(topic, handle, options);
  return app.run();
}

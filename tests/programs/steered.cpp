// A member for the tests of `troupe pause` and its kin. It prints the partition, offset and time in ms of each call.
// A record whose value is `stuck` holds its lane for ever, and one with `later` waits an hour in a retry topic.
#include <fmt/core.h>

#include <chrono>
#include <cstdio>
#include <string>
#include <thread>
#include <troupe/troupe.hpp>

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  std::string topic;
  int group_limit = 0;
  int work_ms = 0;
  bool retries = false;
  troupe::consumer app{troupe::settings::from_args(
      argc, argv,
      {{"--topic", &topic}, {"--group-limit", &group_limit}, {"--work-ms", &work_ms}, {"--retry-topic", &retries}})};
  troupe::route_options options{.retry = {.attempts = 1},
                                .group_rate_limit = {.per_second = static_cast<double>(group_limit)}};
  if (retries) options.retry_topics = {1h};
  const auto handle = [work = work_ms * 1ms](const troupe::record& each) -> troupe::outcome {
    if (each.value() == "stuck") return troupe::unavailable("card-4111 is stuck");
    if (each.value() == "later") return troupe::retry("not yet");
    fmt::print("{} {} {}\n", each.partition(), each.offset(),
               std::chrono::system_clock::now().time_since_epoch() / 1ms);
    std::fflush(stdout);
    std::this_thread::sleep_for(work);
    return troupe::done;
  };
  options.on_unavailable = troupe::on_unavailable::back_off_lane;
  app.route(topic, handle, options);
  return app.run();
}

// A consumer for tests of the status page, in which a record can be made to stick. One with the header `throw` fails
// with that text, and holds its lane for ever. One with `hang` runs until it is asked to stop, and one with `log` logs.
// One with `later` is put off for an hour at its first attempt, with that text.
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <troupe/troupe.hpp>

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  int work_ms = 0;
  int concurrency = 4;
  bool dead_letters = false;
  std::string topic = "payments";
  troupe::consumer app{troupe::settings::from_args(argc, argv,
                                                   {{"--work-ms", &work_ms, "How long a call takes"},
                                                    {"--concurrency", &concurrency},
                                                    {"--dead-letters", &dead_letters, "Hold no lane"},
                                                    {"--topic", &topic}})};
  const auto handle = [work = work_ms * 1ms](const troupe::record& payment, troupe::context& ctx) {
    std::this_thread::sleep_for(work);
    if (const auto text = payment.header("log")) ctx.log(troupe::log_level::info, *text);
    if (const auto error = payment.header("throw")) throw std::runtime_error{std::string{*error}};
    if (const auto why = payment.header("later"); why && ctx.attempt() == 1)
      return troupe::retry(std::string{*why}, 1h);
    if (!payment.header("hang")) return troupe::done;
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait(lock, ctx.stop_token(), [] { return false; });
    return troupe::retry("stopped");
  };
  app.route(topic, handle,
            {.concurrency = concurrency,
             .retry = {.backoff = {50ms, 10s}},
             .on_exhausted = dead_letters ? troupe::on_exhausted::dead_letter : troupe::on_exhausted::hold_lane});
  return app.run();
}

// A consumer for tests of the status page, in which a record can be made to stick. One with the header `throw` fails
// with that text, and holds its lane for ever.
#include <stdexcept>
#include <string>
#include <thread>
#include <troupe/troupe.hpp>

int main(int argc, char** argv) {
  using namespace std::chrono_literals;
  int work_ms = 0;
  troupe::consumer app{troupe::settings::from_args(argc, argv, {{"--work-ms", &work_ms, "How long a call takes"}})};
  const auto handle = [work = work_ms * 1ms](const troupe::record& payment) {
    std::this_thread::sleep_for(work);
    if (const auto error = payment.header("throw")) throw std::runtime_error{std::string{*error}};
  };
  app.route("payments", handle,
            {.ordering = troupe::ordering::partition,
             .concurrency = 4,
             .retry = {.backoff = {50ms, 10s}},
             .on_exhausted = troupe::on_exhausted::hold_lane});
  return app.run();
}

// The examples of handlers.md and supervision.md, as one program.
#include <iostream>
#include <stdexcept>
#include <troupe/troupe.hpp>

#include "archiver.hpp"

using namespace std::chrono_literals;

struct bad_order : std::runtime_error {
  using runtime_error::runtime_error;
};

struct gateway_down : std::runtime_error {
  using runtime_error::runtime_error;
};

// Stands in for a client of a payment service.
struct gateway {
  [[nodiscard]] invoice charge(std::string_view order, const std::stop_token& stop) const {
    if (url.empty() || stop.stop_requested()) throw gateway_down{"no connection"};
    if (!order.starts_with('{')) throw bad_order{"not JSON"};
    return {std::string{order}};
  }

  std::string url;
};

class biller {
 public:
  biller(const std::string& url, troupe::sink_ref<invoice> archive) : gateway_{url}, archive_{archive} {}

  troupe::outcome handle(const troupe::record& order, troupe::context& ctx) {
    if (!order.has_value()) return troupe::reject("an order needs a body");
    invoice paid = gateway_.charge(order.value(), ctx.stop_token());
    ctx.emit("invoices", order.key(), paid.json);
    ctx.send(archive_, std::move(paid));
    return troupe::done;
  }

 private:
  gateway gateway_;
  troupe::sink_ref<invoice> archive_;
};

class counter {
 public:
  void on_start(const troupe::topic_partition& served) { partition_ = served.partition; }
  void handle(const troupe::record& /*click*/) { ++clicks_; }
  void on_stop() const { std::cout << clicks_ << " clicks in partition " << partition_ << '\n'; }

 private:
  int partition_ = 0;
  long clicks_ = 0;
};

int main(int argc, char** argv) {
  std::string url = "http://localhost:8080";
  troupe::consumer app{troupe::settings::from_args(argc, argv, {{"--gateway", &url, "The payment service"}})};

  // clang-format off
  auto& payments = app.supervisor("payments", troupe::rest_for_one({.restarts = 10, .within = 1min}));
  auto archive = payments.sink<invoice>("archive", troupe::spawn<archiver>(), {.batch = 10'000, .linger = 1s});
  payments.route("orders", troupe::spawn<biller>(url, archive), {
      .ordering = troupe::ordering::key,
      .concurrency = 64,
      .deadline = 3s,
      .retry = {.attempts = 5, .backoff = {100ms, 30s}},
      .on_error = troupe::errors()
                      .on<bad_order>(troupe::directive::dead_letter)
                      .on<gateway_down>(troupe::directive::wait),
      .supervision = troupe::one_for_one({.restarts = 5, .within = 1min}),
  });
  // clang-format on

  app.route("clicks", troupe::spawn<counter>(), {.scope = troupe::scope::per_partition});
  return app.run();
}

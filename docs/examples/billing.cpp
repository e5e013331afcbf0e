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

// Stand-ins for the clients of a payment service, a bank and a search index.
struct gateway {
  [[nodiscard]] std::string charge(std::string_view order, const std::stop_token& stop) const {
    if (url.empty() || stop.stop_requested()) throw gateway_down{"no connection"};
    if (!order.starts_with('{')) throw bad_order{"not JSON"};
    return std::string{order};
  }

  std::string url;
};

struct bank_client {
  static int post(std::string_view body) { return body.empty() ? 400 : 200; }
};

struct search_client {
  static bool bulk_index(std::span<const std::string> documents) {
    return static_cast<bool>(std::cout << documents.size() << " documents\n");
  }
};

class biller {
 public:
  explicit biller(const std::string& url) : gateway_{url} {}

  void handle(const troupe::record& order, troupe::context& ctx) {
    ctx.emit("invoices", order.key(), gateway_.charge(order.value(), ctx.stop_token()));
  }

 private:
  gateway gateway_;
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

  bank_client bank;
  search_client search;

  app.route("orders", troupe::spawn<biller>(url), {.concurrency = 64});
  app.route("clicks", troupe::spawn<counter>(), {.scope = troupe::scope::per_partition});

  const auto write = [&](std::span<const std::string> batch) {
    return search.bulk_index(batch) ? troupe::done : troupe::unavailable("the index is down");
  };
  const auto index = app.sink<std::string>("index", write, {.batch = 500, .linger = 1s});
  app.route("products", [index](const troupe::record& product, troupe::context& ctx) {
    ctx.send(index, std::string{product.value()});
  });

  const auto refund = [&](const troupe::record& request) {
    const int status = bank.post(request.value());
    if (status == 200) return troupe::done;
    if (status == 400) return troupe::reject("the bank refuses this refund");
    if (status == 503) return troupe::unavailable("the bank is down");
    return troupe::retry("HTTP " + std::to_string(status));
  };
  app.route("refunds", refund, {.deadline = 3s, .retry = {.attempts = 5, .backoff = {100ms, 30s}}});

  // clang-format off
  app.route("renewals", troupe::spawn<biller>(url), {
      .on_error = troupe::errors()
                      .on<bad_order>(troupe::directive::dead_letter)
                      .on<gateway_down>(troupe::directive::wait),
  });
  // clang-format on

  auto& payments = app.supervisor("payments", troupe::rest_for_one({.restarts = 10, .within = 1min}));
  auto archive = payments.sink<invoice>("archive", troupe::spawn<archiver>());
  payments.route("invoices", [archive](const troupe::record& paid, troupe::context& ctx) {
    ctx.send(archive, {std::string{paid.value()}});
  });
  return app.run();
}

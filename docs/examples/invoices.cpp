// The first program of handlers.md.
#include <troupe/troupe.hpp>

int main(int argc, char** argv) {
  troupe::consumer app{troupe::settings::from_args(argc, argv)};
  const auto bill = [](const troupe::record& order, troupe::context& ctx) {
    ctx.emit("invoices", order.key(), "invoice for " + std::string{order.value()});
  };
  app.route("orders", bill, {.concurrency = 16});
  return app.run();
}

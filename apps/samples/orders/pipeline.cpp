#include "samples/orders/pipeline.hpp"

#include <fmt/format.h>

#include <optional>
#include <system_error>
#include <utility>

#include "samples/orders/archiver.hpp"
#include "samples/orders/order.hpp"

namespace orders {
namespace {

using namespace std::chrono_literals;

/// The handler actor. It gets one order at a time, and a new one is built when its gateway breaks.
class biller {
 public:
  biller(const pipeline_options& options, troupe::sink_ref<invoice> archive)
      : gateway_{options.faults}, invoices_topic_{options.invoices_topic}, archive_{archive} {}

  troupe::outcome handle(const troupe::record& record, troupe::context& ctx) {
    if (!record.has_value()) return troupe::reject("an order needs a body");
    invoice bill{.paid = parse_order(record.value()),
                 .payment = fmt::format("{}-{}-{}", record.topic(), record.partition(), record.offset())};
    gateway_.charge(bill.paid, ctx.stop_token());
    ctx.emit({.topic = invoices_topic_,
              .key = record.has_key() ? std::optional<std::string>{record.key()} : std::nullopt,
              .value = to_json(bill),
              .headers = record.headers()});
    ctx.send(archive_, std::move(bill));
    return troupe::done;
  }

 private:
  gateway gateway_;
  std::string invoices_topic_;
  troupe::sink_ref<invoice> archive_;
};

}  // namespace

void declare_pipeline(troupe::supervision_tree& app, const pipeline_options& options) {
  auto& billing = app.supervisor("billing", troupe::rest_for_one({.restarts = 5, .within = 1min}));

  // A full disk is not an order's fault, so orders wait for it rather than use up their attempts.
  const troupe::sink_options archiving{
      .batch = 1'000, .linger = 50ms, .on_error = troupe::errors().on<std::system_error>(troupe::directive::wait)};
  const auto archive = billing.sink<invoice>("archive", troupe::spawn<archiver>(options.archive), archiving);

  // Any other exception restarts the actor that threw it.
  const auto on_error =
      troupe::errors().on<bad_order>(troupe::directive::dead_letter).on<gateway_timeout>(troupe::directive::retry);
  billing.route(options.orders_topic, troupe::spawn<biller>(options, archive),
                {.ordering = troupe::ordering::key,
                 .concurrency = options.concurrency,
                 .deadline = options.faults.latency + 3s,
                 .retry = {.attempts = 10, .backoff = {20ms, 2s}},
                 .on_error = on_error});
}

}  // namespace orders

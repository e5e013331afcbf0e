// The examples of kinds.md, outages.md and retries.md, as one program.
#include <functional>
#include <iostream>
#include <troupe/json.hpp>
#include <troupe/troupe.hpp>

using namespace std::chrono_literals;

// Stand-ins for an HTTP client, a mail client and a database.
struct http_client {
  static void post(std::string_view body, const std::function<void(int)>& on_reply) {
    on_reply(body.empty() ? 400 : 200);
  }
};

struct smtp_client {
  static bool send(std::string_view mail) { return static_cast<bool>(std::cout << mail << '\n'); }
};

struct database {
  /// Returns the indexes of the rows that it refused.
  static std::vector<std::size_t> insert(std::span<const troupe::record> rows) {
    std::cout << rows.size() << " rows\n";
    return {};
  }
};

struct profile {
  std::string name;
  int age = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(profile, name, age)

struct payment {
  std::string account;
  troupe::decimal amount;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(payment, account, amount)

void send_mail(const troupe::record& mail) { std::cout << mail.value() << '\n'; }

int main(int argc, char** argv) {
  troupe::consumer app{troupe::settings::from_args(argc, argv)};
  http_client http;
  smtp_client smtp;
  database db;

  // clang-format off
  app.route("hooks", [&](const troupe::record& hook, troupe::completion pending) {
    http.post(hook.value(), [pending = std::move(pending).share()](int status) {
      pending->finish(status == 200 ? troupe::done : troupe::retry("HTTP " + std::to_string(status)));
    });
  }, {.in_flight = 5'000});

  app.route("events", [&](std::span<const troupe::record> events, troupe::batch_context& ctx) {
    for (const std::size_t index : db.insert(events)) ctx.answer(index, troupe::reject("no such account"));
  }, {.batch = {.records = 1'000, .linger = 100ms}});

  app.route("profiles", troupe::json<profile>(), [](const std::optional<profile>& given, troupe::context& ctx) {
    std::cout << ctx.record().key() << " is " << (given ? given->name : "deleted") << '\n';
  });

  app.route("payments", troupe::json<payment>(), [](const payment& given) {
    std::cout << given.account << " pays " << given.amount.units(2) << " cents\n";
  });

  app.route("mails", send_mail, {.retry_topics = {5s, 1min, 10min}});

  app.route("newsletters", [&](const troupe::record& mail) {
    return smtp.send(mail.value()) ? troupe::done : troupe::unavailable("the mail server is down");
  });

  app.route("receipts", send_mail, {
      .dead_letter_cap = {.records = 100, .within = 1min},
      .rate_limit = {.per_second = 500},
  });

  app.route("texts", send_mail, {.group_rate_limit = {.per_second = 500}});

  app.route("invoices", [&](const troupe::record& invoice) {
    return smtp.send(invoice.value()) ? troupe::done : troupe::retry("the tenant's server is down", 1h);
  }, {.retry = {.attempts = 72}});

  app.route("alerts", send_mail, {.lane_rate_limit = {.per_second = 10, .burst = 50}});
  // clang-format on

  app.pause("receipts");
  app.pause("receipts", 3);
  app.set_rate_limit("receipts", {.per_second = 50, .burst = 10});
  app.resume("receipts");
  return app.run();
}

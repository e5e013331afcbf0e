// The examples of inbox.md, as one program.
#include <optional>
#include <string>
#include <troupe/postgres.hpp>
#include <troupe/sqlite.hpp>
#include <troupe/troupe.hpp>

using namespace std::chrono_literals;

namespace {

void in_postgres(troupe::consumer& app, const std::string& url) {
  const auto count_order = [](const troupe::record& order, troupe::context& ctx) {
    troupe::postgres::transaction(ctx).exec_params("UPDATE customers SET orders = orders + 1 WHERE name = $1",
                                                   troupe::postgres::text(order.key()));
    ctx.emit("counted", order.key(), order.value());
  };
  app.route("orders", count_order, {.inbox = troupe::postgres::inbox(url), .stamp_outputs = true});
}

void in_sqlite(troupe::consumer& app) {
  const auto invoice_number = [](const troupe::record& payment) -> std::optional<std::string> {
    const auto number = payment.header("invoice");
    if (!number) return std::nullopt;
    return std::string{*number} + "/" + std::string{payment.key()};
  };
  const troupe::inbox_options ids{.id = invoice_number, .retention = std::chrono::days{30}, .name = "payments"};

  const auto create = [](SQLite::Database& file) { file.exec("CREATE TABLE IF NOT EXISTS payments (body TEXT)"); };
  const auto store = [](const troupe::record& payment, troupe::context& ctx) {
    SQLite::Statement insert{troupe::sqlite::transaction(ctx), "INSERT INTO payments VALUES (?)"};
    insert.bind(1, std::string{payment.value()});
    insert.exec();
  };
  app.route("payments", store, {.inbox = troupe::sqlite::inbox("shop.db", ids, create)});
}

void upserting(troupe::consumer& app, const std::string& url) {
  const auto prices = app.sink<troupe::postgres::row>(
      "prices", troupe::postgres::upsert(url, {.table = "prices", .key = {"sku"}, .columns = {"cents"}}));
  app.route("prices", [prices](const troupe::record& price, troupe::context& ctx) {
    ctx.send(prices, {std::string{price.key()}, std::string{price.value()}});
  });
}

void mirroring(troupe::consumer& app, const std::string& url) {
  namespace pg = troupe::postgres;
  const auto users =
      app.sink<pg::change>("users", pg::upsert(url, {.table = "users", .key = {"id"}, .columns = {"doc"}}));
  app.route("users", [users](const troupe::record& user, troupe::context& ctx) {
    const std::string id{user.key()};
    ctx.send(users, user.has_value() ? pg::put({id, std::string{user.value()}}) : pg::erase({id}));
  });
}

}  // namespace

int main(int argc, char** argv) {
  std::string url;
  troupe::consumer app{troupe::settings::from_args(argc, argv, {{"--database", &url, "A postgresql:// URL"}})};
  in_postgres(app, url);
  in_sqlite(app);
  upserting(app, url);
  mirroring(app, url);
  return app.run();
}

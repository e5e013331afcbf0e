// Books transfers between accounts, each exactly once, in PostgreSQL or SQLite.
#include <algorithm>
#include <cstdint>
#include <iostream>
#include <stdexcept>
#include <string>
#include <troupe/json.hpp>
#include <troupe/postgres.hpp>
#include <troupe/sqlite.hpp>
#include <troupe/troupe.hpp>

namespace {

using namespace std::chrono_literals;

struct transfer {
  std::string from;
  std::string to;
  std::int64_t cents = 0;
};

// A record for which this throws becomes a dead letter.
void from_json(const nlohmann::json& json, transfer& read) {
  read = {json.at("from"), json.at("to"), json.at("cents")};
  if (read.cents <= 0) throw std::invalid_argument{"cents must be a whole number above 0"};
  for (const std::string& name : {read.from, read.to}) {
    if (name.empty()) throw std::invalid_argument{"an account needs a name"};
    // PostgreSQL's text cannot hold one, and SQLite's functions stop at it.
    if (name.find('\0') != std::string::npos) throw std::invalid_argument{"an account's name cannot have a zero byte"};
  }
}

// Both databases understand these. Without the check, SQLite would round a balance that overflows.
constexpr const char* create_accounts =
    "CREATE TABLE IF NOT EXISTS accounts (name text PRIMARY KEY, cents bigint CHECK (cents = CAST(cents AS bigint)))";
constexpr const char* add_to_account =
    "INSERT INTO accounts VALUES ($1, $2) ON CONFLICT (name) DO UPDATE SET cents = accounts.cents + excluded.cents";

// Where the balances are, and the ids with them.
struct books {
  troupe::inbox inbox;
  void (*add)(troupe::context&, const std::string& account, std::int64_t cents);
};

books in_postgres(const std::string& url) {
  return {troupe::postgres::inbox(url, {}, [](pqxx::transaction_base& database) { database.exec(create_accounts); }),
          [](troupe::context& ctx, const std::string& account, std::int64_t cents) {
            troupe::postgres::transaction(ctx).exec_params(add_to_account, troupe::postgres::text(account), cents);
          }};
}

books in_sqlite(const std::string& path) {
  return {troupe::sqlite::inbox(path, {}, [](SQLite::Database& database) { database.exec(create_accounts); }),
          [](troupe::context& ctx, const std::string& account, std::int64_t cents) {
            SQLite::Statement add{troupe::sqlite::transaction(ctx), add_to_account};
            add.bind(1, account);
            add.bind(2, cents);
            add.exec();
          }};
}

}  // namespace

int main(int argc, char** argv) try {
  std::string topic = "transfers";
  std::string database = "ledger.db";
  std::string receipts = "receipts";
  int concurrency = 1;
  troupe::consumer app{troupe::settings::from_args(
      argc, argv,
      {
          {"--topic", &topic, "Where transfers come from"},
          {"--database", &database, "PostgreSQL's URL or key=value string, or an SQLite file"},
          {"--receipts", &receipts, "Where receipts go"},
          {"--concurrency", &concurrency, "How many transactions run at once"},
      })};

  const bool names_server = database.find("://") != std::string::npos || database.find('=') != std::string::npos;
  const books ledger = names_server ? in_postgres(database) : in_sqlite(database);

  // The two balances, the transfer's id and its receipt commit together. A repeat never gets here.
  const auto book = [&](const transfer& money, troupe::context& ctx) {
    // Locking accounts in the order of their names avoids deadlocks.
    const auto [first, second] = std::minmax(money.from, money.to);
    const std::int64_t to_first = first == money.to ? money.cents : -money.cents;
    ledger.add(ctx, first, to_first);
    ledger.add(ctx, second, -to_first);
    ctx.emit(receipts, *ctx.record().header("message-id"), ctx.record().value());
  };
  app.route(topic, troupe::json<transfer>(), book,
            {.concurrency = concurrency, .deadline = 10s, .inbox = ledger.inbox, .stamp_outputs = true});
  return app.run();
} catch (const troupe::settings_error& mistake) {
  std::cerr << mistake.what() << '\n';
  return 2;
}

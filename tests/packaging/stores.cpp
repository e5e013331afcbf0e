// A user's program that calls into each store, and into the libraries that their headers bring. It connects to nothing.
#include <troupe/postgres.hpp>
#include <troupe/redis.hpp>
#include <troupe/rocksdb.hpp>
#include <troupe/sqlite.hpp>

int main() {
  const bool made = troupe::postgres::inbox("postgresql://127.0.0.1/shop").open &&
                    troupe::sqlite::inbox("shop.db").open && troupe::redis::inbox("redis://127.0.0.1").open &&
                    troupe::rocksdb::state("state").open;
  return made && pqxx::result{}.empty() && SQLite::Database{":memory:"}.execAndGet("SELECT 1").getInt() == 1 ? 0 : 1;
}

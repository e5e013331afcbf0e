// The program of entities.md.
#include <troupe/rocksdb.hpp>

#include "order.hpp"

int main(int argc, char** argv) {
  troupe::consumer app{troupe::settings::from_args(argc, argv).set("troupe.transactions", "true")};
  declare(app, troupe::rocksdb::state("/var/lib/shop"));
  return app.run();
}

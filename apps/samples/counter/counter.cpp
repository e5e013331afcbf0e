// Counts the records of each key, exactly, in RocksDB or Redis.
#include <iostream>
#include <string>
#include <troupe/redis.hpp>
#include <troupe/rocksdb.hpp>
#include <troupe/troupe.hpp>

int main(int argc, char** argv) try {
  std::string topic = "clicks";
  std::string counts = "counts";
  std::string store = "counter-state";
  int concurrency = 4;
  auto config = troupe::settings::from_args(argc, argv,
                                            {
                                                {"--topic", &topic, "Where clicks come from"},
                                                {"--counts", &counts, "Where counts go"},
                                                {"--state", &store, "A redis:// URL, or a directory for RocksDB"},
                                                {"--concurrency", &concurrency, "How many keys are counted at once"},
                                            });
  troupe::consumer app{config.set_default("troupe.transactions", "true")};

  // Each key has its own state. The new count, its output and the click's offset take effect together, or not at all.
  const auto count = [&](const troupe::record& click, troupe::context& ctx) {
    const std::string total = std::to_string(std::stoll(ctx.state().get("count").value_or("0")) + 1);
    ctx.state().put("count", total);
    ctx.emit(counts, click.key(), total);
  };
  const bool is_url = store.find("://") != std::string::npos;
  app.route(
      topic, count,
      {.concurrency = concurrency, .state = is_url ? troupe::redis::state(store) : troupe::rocksdb::state(store)});
  return app.run();
} catch (const troupe::settings_error& mistake) {
  std::cerr << mistake.what() << '\n';
  return 2;
}

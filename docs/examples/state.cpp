// The examples of state.md and redis.md, as one program.
#include <string>
#include <troupe/redis.hpp>
#include <troupe/rocksdb.hpp>
#include <troupe/troupe.hpp>

using namespace std::chrono_literals;

namespace {

void in_rocksdb(troupe::consumer& app) {
  const auto count = [](const troupe::record& click, troupe::context& ctx) {
    const std::string total = std::to_string(std::stoll(ctx.state().get("count").value_or("0")) + 1);
    ctx.state().put("count", total);
    ctx.emit("counts", click.key(), total);
  };
  app.route("clicks", count, {.concurrency = 8, .state = troupe::rocksdb::state("/var/lib/shop")});
}

template <class Handler>
void with_expiry(troupe::consumer& app, Handler count) {
  app.route("clicks", count, {.state = troupe::rocksdb::state("/var/lib/shop"), .expire_after = 24h});
}

void in_redis(troupe::consumer& app, const std::string& url) {
  const auto emit_changes = [](const troupe::record& price, troupe::context& ctx) {
    if (!price.has_value()) return ctx.state().erase("last");
    if (ctx.state().get("last") == price.value()) return;
    ctx.state().put("last", std::string{price.value()});
    ctx.emit("price-changes", price.key(), price.value());
  };
  app.route("prices", emit_changes, {.concurrency = 8, .state = troupe::redis::state(url)});
}

void with_inbox(troupe::consumer& app, const std::string& url) {
  const auto send_mail = [](const troupe::record& mail, troupe::context& ctx) {
    ctx.log(troupe::log_level::info, mail.key());
  };
  app.route("mails", send_mail, {.deadline = 20s, .inbox = troupe::redis::inbox(url, {.retention = 72h})});
}

}  // namespace

int main(int argc, char** argv) {
  std::string url = "redis://localhost";
  auto config = troupe::settings::from_args(argc, argv, {{"--redis", &url, "A redis:// URL"}});
  troupe::consumer app{config.set("troupe.transactions", "true")};
  in_rocksdb(app);
  in_redis(app, url);
  with_inbox(app, url);
  return app.run();
}

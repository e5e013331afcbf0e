// Counts each page's views per minute, by the time of the view, and waits a while for those that come late.
#include <chrono>
#include <cstdint>
#include <iostream>
#include <string>
#include <troupe/entity.hpp>
#include <troupe/rocksdb.hpp>

namespace {

struct view {
  std::string page;
  troupe::timestamp at;
};
struct closing {};
struct tally {
  std::string page;
  troupe::timestamp from;
  std::int64_t views = 0;
  bool is_final = false;
};
TROUPE_JSON(view, page, at)
TROUPE_JSON(closing)
TROUPE_JSON(tally, page, from, views, is_final)

// One page in one window. Its timer waits for all that is in the topic when it falls due, so reading old views gives
// the same counts as reading them as they come.
struct window {
  using state = tally;

  std::chrono::seconds length;
  std::chrono::seconds grace;
  std::string counts;
  std::string too_late;

  [[nodiscard]] troupe::timestamp start_of(const view& seen) const {
    return seen.at - seen.at.time_since_epoch() % length;
  }
  [[nodiscard]] std::string id_of(const view& seen) const {
    return std::to_string(start_of(seen).time_since_epoch().count()) + ' ' + seen.page;
  }

  troupe::outcome on(const view& seen, troupe::self<window>& self) const {
    if (seen.at < troupe::timestamp{} || seen.at > self.now() + std::chrono::days{1}) {
      return troupe::reject("its time is before 1970 or in the future; give milliseconds since 1970");
    }
    if (!self.exists()) {
      self.state() = {seen.page, start_of(seen)};
      self.at("closing", start_of(seen) + length + grace, closing{});
    }
    if (self.state().is_final) {
      self.emit(too_late, seen.page, troupe::encode(seen));
    } else {
      ++self.state().views;
    }
    return troupe::done;
  }

  void on(const closing& /*timer*/, troupe::self<window>& self) const {
    self.state().is_final = true;
    self.emit(counts, self.state().page, troupe::encode(self.state()));
  }
};

}  // namespace

int main(int argc, char** argv) try {
  std::string views = "views";
  std::string counts = "view-counts";
  std::string too_late = "late-views";
  std::string directory = "windows-state";
  int length = 60;
  int grace = 30;
  auto config =
      troupe::settings::from_args(argc, argv,
                                  {
                                      {"--topic", &views, "Where views come from"},
                                      {"--counts", &counts, "Where each window's count goes"},
                                      {"--late", &too_late, "Where views go whose window has closed"},
                                      {"--state", &directory, "A directory for RocksDB"},
                                      {"--window", &length, "A window's length in seconds"},
                                      {"--grace", &grace, "For how many seconds after its end it takes views"},
                                  });
  if (length < 1 || grace < 0) throw troupe::settings_error{{"--window must be at least 1, and --grace at least 0"}};
  troupe::consumer app{config.set("troupe.transactions", "true")};

  // A closed window is remembered for a month, to tell a late view from the first of a new count.
  const window shape{std::chrono::seconds{length}, std::chrono::seconds{grace}, counts, too_late};
  app.entity<window, view, closing>("window", troupe::spawn<window>(shape),
                                    {.state = troupe::rocksdb::state(directory), .expire_after = std::chrono::days{30}})
      .from(views, troupe::json<view>(), [shape](const view& seen) { return shape.id_of(seen); });
  return app.run();
} catch (const troupe::settings_error& mistake) {
  std::cerr << mistake.what() << '\n';
  return 2;
}

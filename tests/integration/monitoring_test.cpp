// Metrics, controls and the server behind them, on a real consumer.
#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>
#include <unistd.h>

#include <atomic>
#include <list>
#include <sstream>

#include "support/catch.hpp"
#include "support/faulty_cluster.hpp"
#include "support/monitor.hpp"
#include "support/process.hpp"
#include "support/records.hpp"

namespace troupe::test {
namespace {

using Catch::Matchers::ContainsSubstring;

std::string partition_label(int number) { return fmt::format("partition=\"{}\"", number); }

// The LAG column of Kafka's own tool, by partition.
std::map<int, double> lag_by_kafkas_tool(const scene& test) {
  std::istringstream table{
      run_kafka_tool("consumer.group.ConsumerGroupCommand", {"--describe", "--group", test.name}, test.directory)};
  std::map<int, double> lags;
  for (std::string line; std::getline(table, line);) {
    std::istringstream row{line};
    std::string group;
    std::string topic;
    int partition = 0;
    std::array<double, 3> offsets{};
    if (row >> group >> topic >> partition >> offsets[0] >> offsets[1] >> offsets[2]) lags[partition] = offsets[2];
  }
  return lags;
}

// A client that speaks no more HTTP than it is told to.
class raw_client {
 public:
  explicit raw_client(std::uint16_t port) {
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    REQUIRE(connect(socket_, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0);
  }
  raw_client(const raw_client&) = delete;
  raw_client& operator=(const raw_client&) = delete;
  ~raw_client() { close(socket_); }

  void say(const std::string& text) const { send(socket_, text.data(), text.size(), MSG_NOSIGNAL); }
  // Empty once the server has closed the connection.
  [[nodiscard]] std::string hear() const {
    std::array<char, 64> text{};
    return {text.data(), static_cast<std::size_t>(std::max<ssize_t>(recv(socket_, text.data(), text.size(), 0), 0))};
  }

 private:
  int socket_ = socket(AF_INET, SOCK_STREAM, 0);
};

}  // namespace

TEST_CASE("lag equals that of Kafka's own tool, also for a paused partition that is backed up and still written to") {
  scene test{2};
  const auto write = [&](std::size_t count) {
    for (const int partition : {0, 1}) {
      const output record{.topic = test.name, .value = std::string(100, 'v'), .partition = partition};
      test.cluster.produce(std::vector<output>(count, record));
    }
  };
  settings small = observable(test.member()).set("troupe.budget.records", "200").set("queued.min.messages", "10");
  consumer app{small};
  app.route(test.name, ignore);
  app.start();
  const monitor watch{test.log};
  write(50);
  REQUIRE(test.catches_up());
  REQUIRE(watch.control("pause?partition=1&topic=" + test.name).status == 202);
  REQUIRE(watch.shows("troupe_partition_paused", 1, partition_label(1)));

  for (const double lag : {1'000, 2'000, 3'000}) {
    write(1'000);
    CHECK(watch.shows("troupe_partition_lag_records", lag, partition_label(1)));
  }
  REQUIRE(commits(test.cluster, test.name, {test.name, 0}, 3'050));
  CHECK(watch.shows("troupe_partition_lag_records", 0, partition_label(0)));
  CHECK(lag_by_kafkas_tool(test) == std::map<int, double>{{0, 0}, {1, 3'000}});
  CHECK(watch.metric("troupe_partition_mailbox_fill_ratio", partition_label(1)) >= 1);
  CHECK(watch.metric("troupe_partition_mailbox_records", partition_label(1)) < 1'000);
  CHECK(watch.metric("troupe_partition_lag_seconds", partition_label(1)) > 0);
  CHECK(watch.metric("troupe_partition_lag_seconds", partition_label(0)) == 0);

  REQUIRE(watch.control("resume?partition=1&topic=" + test.name).status == 202);
  CHECK(watch.shows("troupe_partition_lag_records", 0, partition_label(1)));
  CHECK(watch.shows("troupe_records_finished_total", 6'100));
  CHECK(watch.shows("troupe_handler_duration_seconds_count", 6'100));
}

TEST_CASE("a revoked partition's series disappear, and its route's counts stay") {
  scene test{2};
  test.produce(100, 100, numbered);
  consumer first{observable(test.member())};
  first.route(test.name, ignore);
  first.start();
  const monitor watch{test.log};
  REQUIRE(watch.shows("troupe_records_consumed_total", 100));
  REQUIRE(test.catches_up());
  REQUIRE(watch.shows("troupe_rebalances_total", 1));

  consumer second{test.member()};
  second.route(test.name, ignore);
  second.start();
  REQUIRE(eventually(
      [&] { return second.snapshot().partitions.size() == 1 && watch.metric("troupe_assigned_partitions") == 1; }));
  const int moved = second.snapshot().partitions.at(0).source.partition;
  CHECK_THAT(watch.get("metrics").body, !ContainsSubstring(partition_label(moved)));
  CHECK(watch.shows("troupe_partition_lag_records", 0, partition_label(1 - moved)));
  CHECK(watch.metric("troupe_records_finished_total") == 100);
  CHECK(watch.metric("troupe_lost_sessions_total") == 0);
  CHECK(eventually(
      [&] { return std::ranges::any_of(first.snapshot().recent_rebalances, &rebalance_snapshot::revoked); }));
}

TEST_CASE("failed commits are counted") {
  faulty_cluster test;
  test.broker.push_errors(kafka::request::offset_commit, kafka::broker_error::group_authorization_failed, 2);
  consumer app{test.member()};
  app.route("in", ignore);
  app.start();
  test.produce(1);
  REQUIRE(test.commits(1));
  CHECK(app.snapshot().commit_failures == 2);
}

TEST_CASE("a stuck record is shown without its value or any secret, and a control sends it to dead letters") {
  scene test;
  test.cluster.produce(std::vector<output>{{test.name, "<b>\xff\n", "4111-1111"}, {test.name, "<b>\xff\n", "fine"}});
  consumer app{observable(test.member())};
  const auto bill = [](const record& order) {
    if (order.offset() == 0) throw std::runtime_error{std::string{"declined with "} + control_token};
  };
  app.route(test.name, bill, {.retry = {.attempts = 1}, .on_exhausted = on_exhausted::hold_lane});
  app.start();
  const monitor watch{test.log};
  REQUIRE(eventually([&] { return watch.status()["partitions"][0]["state"] == "blocked"; }));
  const nlohmann::json status = watch.status();
  CHECK(status["partitions"][0]["oldest"]["key"] == R"(<b>\xff\n)");
  CHECK_THAT(status["partitions"][0]["problem"].get<std::string>(), ContainsSubstring("declined with [hidden]"));
  CHECK_THAT(status.dump(), !ContainsSubstring("4111-1111") && !ContainsSubstring(control_token));

  const std::string discard = "dead-letter?partition=0&topic=" + test.name;
  const reply too_new = watch.control(discard + "&offset=1");
  CHECK(too_new.status == 409);
  CHECK_THAT(too_new.body, ContainsSubstring("which is at offset 0"));
  CHECK(watch.control(discard + "&offset=0").status == 202);
  REQUIRE(test.catches_up());
  CHECK(watch.shows("troupe_dead_letters_total", 1));
  CHECK(watch.status()["recent_dead_letters"][0]["offset"] == 0);
  CHECK(test.log.shows("a control from 127.0.0.1: send " + test.name + "[0]@0 to dead letters"));
  std::vector<std::optional<std::string>> values;
  test.cluster.for_each_record(test.dead_letters, [&](kafka::stored_record each) { values.push_back(each.value); });
  CHECK(values == std::vector<std::optional<std::string>>{"4111-1111"});
}

TEST_CASE("controls need their token and exact parameters") {
  faulty_cluster test;
  consumer app{observable(test.member())};
  app.route("in", ignore);
  app.start();
  const monitor watch{test.log};
  CHECK(watch.control("pause?topic=in", "open-sesame-0123456780").status == 401);
  CHECK(watch.control("pause?topic=in", "open").status == 401);
  CHECK(watch.get("controls/pause?topic=in").status == 405);
  CHECK(watch.control("explode?topic=in").status == 404);
  for (const char* mistaken :
       {"pause", "pause?topic=other", "pause?topic=in&partiton=0", "pause?topic=in&topic=in", "pause?topic=in%00",
        "pause?topic=in&partition", "pause?topic=in&partition=-1", "pause?topic=in&partition=4294967296",
        "rate-limit?topic=in", "rate-limit?topic=in&per_second=nan", "dead-letter?topic=in&partition=0"}) {
    INFO(mistaken);
    CHECK(watch.control(mistaken).status == 400);
  }
  CHECK(watch.control("rate-limit?topic=in&per_second=2.5&burst=4").body ==
        "accepted: limit the route of in to 2.5 records a second\n");
  REQUIRE(eventually([&] { return watch.status()["routes"][0]["rate_limit"]["burst"] == 4; }));
  CHECK(watch.metric("troupe_route_paused") == 0);
  CHECK(test.log.shows("a control from 127.0.0.1 was refused for its token"));
}

TEST_CASE("controls are off without a token, and a port that is taken is a mistake") {
  faulty_cluster test;
  consumer app{test.member().set("troupe.http.address", "0")};
  app.route("in", ignore);
  app.start();
  const monitor watch{test.log};
  CHECK(watch.control("pause?topic=in", "").status == 403);
  CHECK(watch.status()["controls"] == false);

  consumer second{test.member().set("troupe.http.address", std::to_string(watch.port()))};
  second.route("in", ignore);
  CHECK_THROWS_WITH(second.start(), ContainsSubstring("Address already in use; give --http another address"));
}

TEST_CASE("slow and oversized requests hold up neither the probes nor the records") {
  faulty_cluster test;
  consumer app{observable(test.member())};
  app.route("in", ignore);
  app.start();
  const monitor watch{test.log};

  std::list<raw_client> dawdlers;
  for (int count = 0; count < 300; ++count) dawdlers.emplace_back(watch.port()).say("GET /livez HTTP/1.1\r\nHost: ");
  CHECK(watch.get("livez").status == 200);
  CHECK(dawdlers.front().hear().empty());
  // The newest has not timed out, so the probe did not wait for that.
  dawdlers.back().say("here\r\n\r\n");
  CHECK_THAT(dawdlers.back().hear(), ContainsSubstring(" 200 "));

  const auto answer_to = [&](const std::string& request) {
    const raw_client client{watch.port()};
    client.say(request);
    return client.hear();
  };
  CHECK_THAT(answer_to("POST /controls/pause HTTP/1.1\r\nHost: here\r\nContent-Length: 9999999999\r\n\r\n"),
             ContainsSubstring(" 413 "));
  CHECK_THAT(answer_to("GET /" + std::string(1 << 20, 'a')), !ContainsSubstring(" 200 "));
  CHECK_THAT(answer_to("GET / HTTP/1.1\r\nHost: " + std::string(1 << 20, 'a') + "\r\n\r\n"),
             !ContainsSubstring(" 200 "));
  test.produce(3);
  CHECK(test.commits(3));
  CHECK(watch.get("livez").status == 200);
}

}  // namespace troupe::test

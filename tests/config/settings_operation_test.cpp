// The settings of the HTTP server and the log, and the warnings about risky ones.
#include <array>

#include "config/command_line.hpp"
#include "config/environment.hpp"
#include "config/settings_fixture.hpp"

namespace troupe::config {
namespace {

using namespace std::chrono_literals;

std::string token_line() { return "troupe.http.token=Correct#Horse-Battery\n"; }

TEST_CASE("by default nothing listens, the log is text, and nothing is risky") {
  const auto result =
      accepted(GENERATE("", "troupe.transactions=true", "session.timeout.ms=6000", "troupe.shutdown.timeout.ms=1000",
                        "troupe.http.address=80\ntroupe.http.address="));
  CHECK((!result.http && result.http_token.empty()));
  CHECK(result.log_format == core::log_format::text);
  CHECK(result.tuning.liveness_timeout == 60s);
  CHECK(joined(result.warnings).empty());
}

TEST_CASE("an HTTP address is a port with or without a host") {
  const auto [text, host, port, loopback] =
      GENERATE(table<std::string, std::string, int, bool>({{"8080", "127.0.0.1", 8080, true},
                                                           {":0", "127.0.0.1", 0, true},
                                                           {"0.0.0.0:65535", "0.0.0.0", 65535, false},
                                                           {"127.1.2.3:80", "127.1.2.3", 80, true},
                                                           {"127.shop.test:80", "127.shop.test", 80, false},
                                                           {"\"localhost:80\" # for me", "localhost", 80, true},
                                                           {"[::1]:80", "::1", 80, true},
                                                           {"[::]:80", "::", 80, false}}));
  const http_address address = accepted("troupe.http.address=" + text).http.value_or(http_address{});
  CHECK((address.host == host && address.port == port && address.is_loopback() == loopback));
}

TEST_CASE("a bad HTTP address is refused, with the forms that work") {
  const std::string text = GENERATE("localhost", "host:", "65536", "-1", "+80", "80s", "::1:80", "[::1]", "[]:80",
                                    "[shop]:80", "http://shop:80", "a b:80", "[::1\\u0000]:80");
  CHECK_THAT(mistake_in("troupe.http.address=" + text), ContainsSubstring("write PORT, HOST:PORT or [IPV6]:PORT"));
}

TEST_CASE("the flag --http and the environment reach the new settings") {
  settings given;
  given.set("bootstrap.servers", "127.0.0.1:1").set("group.id", "shop");
  // Kubernetes sets the last for a service named troupe-http.
  detail::settings_access::add(
      given,
      read_environment({"TROUPE_HTTP_ADDRESS=1", "TROUPE_HTTP_TOKEN=Correct#Horse-Battery", "TROUPE_LOG_FORMAT=JSON",
                        "TROUPE_LIVENESS_TIMEOUT_MS=2000", "TROUPE_HTTP_PORT=tcp://127.0.0.1:80"}));
  detail::settings_access::add(given, read_command_line(std::array{"shop", "--http", "2"}, {}).flags);
  const auto result = resolve(given);
  CHECK(joined(result.problems).empty());
  CHECK(result.http.value_or(http_address{}).port == 2);
  CHECK(result.http_token == "Correct#Horse-Battery");
  CHECK(result.secrets == std::vector<std::string>{result.http_token});
  CHECK(result.log_format == core::log_format::json);
  CHECK(result.tuning.liveness_timeout == 2s);
}

TEST_CASE("a token that is short or could not be sent is refused, and never shown") {
  const std::string text =
      GENERATE("hush56789012345", "hush 6789012345678", "hush5678\\n90123456", "hush567890123456é");
  CHECK_THAT(mistake_in("troupe.http.token=" + text), ContainsSubstring("16 or more") && !ContainsSubstring("hush"));
  CHECK_THAT(mistake_in("troupe.http.tokn=" + text),
             ContainsSubstring("troupe.http.token?") && !ContainsSubstring("hush"));
}

TEST_CASE("a liveness timeout that is too short and an unknown log format are refused") {
  CHECK_THAT(mistake_in("troupe.liveness.timeout.ms=1999"), ContainsSubstring("from 2000 to"));
  CHECK_THAT(mistake_in("troupe.log.format=xml"), ContainsSubstring("use one of text, json"));
}

TEST_CASE("each risk is warned of from just beyond its limit") {
  const auto [safe, risky, warning] = GENERATE(table<std::string, std::string, std::string>(
      {{"heartbeat.interval.ms=10000", "heartbeat.interval.ms=10001",
        "(a.properties:1: heartbeat.interval.ms=10001) is above a third of (default: session.timeout.ms=30000)"},
       {"troupe.lease.ms=30000", "troupe.lease.ms=30001", "after a partition has a new owner"},
       {"troupe.commit.interval.ms=15000", "troupe.commit.interval.ms=15001", "can end the lease"},
       {"troupe.drain.timeout.ms=15000", "troupe.drain.timeout.ms=15001", "a shutdown interrupts calls"},
       {"session.timeout.ms=9000\nmax.poll.interval.ms=10500", "session.timeout.ms=9000\nmax.poll.interval.ms=10499",
        "before a revoke has committed"},
       {"auto.offset.reset=error", "auto.offset.reset=Latest", "skips the records"},
       {"auto.offset.reset=smallest", "auto.offset.reset=largest", "skips the records"},
       {token_line() + "troupe.http.address=80", token_line() + "troupe.http.address=0.0.0.0:80", "plain HTTP"},
       {"troupe.http.address=[::]:80", token_line() + "troupe.http.address=[::]:80", "plain HTTP"}}));
  CHECK(joined(accepted(safe).warnings).empty());
  const auto warnings = accepted(risky).warnings;
  CHECK(warnings.size() == 1);
  CHECK_THAT(joined(warnings), ContainsSubstring(warning) && !ContainsSubstring("Horse"));
}

TEST_CASE("a lease is not compared with a session that the broker decides") {
  CHECK(joined(accepted("group.protocol=consumer\ntroupe.lease.ms=50000").warnings).empty());
}

}  // namespace
TEST_CASE("outputs to Event Hubs stay within its largest request") {
  CHECK(accepted("bootstrap.servers=shop.servicebus.windows.net:9093").tuning.largest_output < 1'046'528);
  CHECK(accepted("").tuning.largest_output == 1'048'588);
}

}  // namespace troupe::config

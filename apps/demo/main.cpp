// Runs the orders sample through crashes and rebalances, and checks that nothing was lost.
#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <atomic>
#include <csignal>
#include <filesystem>
#include <string>
#include <system_error>

#include "demo/display.hpp"
#include "demo/input.hpp"
#include "demo/show.hpp"
#include "demo/venue.hpp"

namespace {

namespace fs = std::filesystem;

constexpr auto description = R"(Bills orders while handlers crash and a second member joins and leaves.
Then reads the outputs back. Exits with 1 if a record was lost or overtaken, and with 2 for bad input.)";

std::atomic<bool> interrupted = false;

struct request {
  std::string input;
  std::string key_field = "customer";
  std::size_t records = 20'000;
  double crash_rate = 0.01;
  std::string brokers;
  std::string settings_file;
  bool keep = false;
  bool keep_running = false;
};

void declare_flags(CLI::App& flags, request& asked) {
  const CLI::Validator not_empty{[](const std::string& text) { return text.empty() ? "needs a value" : ""; }, ""};
  flags.option_defaults()->always_capture_default();
  auto* input =
      flags.add_option("--input", asked.input, R"(JSON Lines such as {"id":1,"customer":"ada","amount":2.5})")
          ->type_name("FILE")
          ->check(not_empty);
  flags.add_option("--key", asked.key_field, "The field that becomes a record's key")->type_name("FIELD");
  flags.add_option("--records", asked.records, "How many orders to make up instead")
      ->check(CLI::Range(1, 10'000'000))
      ->excludes(input);
  flags.add_option("--crash-rate", asked.crash_rate, "The share of calls that crash their handler")
      ->check(CLI::Range(0.0, 1.0));
  flags.add_option("-b,--brokers", asked.brokers, "A real cluster, where three topics are created and deleted again")
      ->type_name("HOST:PORT")
      ->check(not_empty);
  flags.add_option("-F", asked.settings_file, "A properties file for that cluster, for TLS or SASL")
      ->type_name("FILE")
      ->check(not_empty);
  flags.add_flag("--keep", asked.keep, "Keep the members' logs and archives even if all goes well");
  flags.add_flag("--keep-running", asked.keep_running, "Leave a member and its status page up until Ctrl-C");
}

/// A new temporary directory, which is deleted at the end unless it is to be kept.
struct scratch_directory {
  scratch_directory() {
    std::string name = fs::temp_directory_path() / "troupe-demo-XXXXXX";
    if (::mkdtemp(name.data()) == nullptr) throw std::system_error{errno, std::generic_category(), name};
    path = name;
  }
  scratch_directory(const scratch_directory&) = delete;
  scratch_directory& operator=(const scratch_directory&) = delete;
  scratch_directory(scratch_directory&&) = delete;
  scratch_directory& operator=(scratch_directory&&) = delete;
  ~scratch_directory() {
    std::error_code ignored;
    if (!keep) fs::remove_all(path, ignored);
  }

  fs::path path;
  bool keep = false;
};

int run(const request& asked) {
  const auto input = asked.input.empty() ? demo::make_input(asked.records, asked.key_field)
                                         : demo::read_input(asked.input, asked.key_field);
  // From here there are topics and files to clean up, and every wait has a limit.
  for (const int each : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) std::signal(each, [](int) { interrupted = true; });
  const demo::venue place{asked.brokers, asked.settings_file};
  scratch_directory scratch;

  fmt::print("Billing {} orders on {}; {:g}% of calls crash their handler.\n", input.size(), place.description(),
             asked.crash_rate * 100);
  if (std::ranges::none_of(input, [](const auto& line) { return line.key.has_value(); })) {
    fmt::print("No line has the field {:?}, so all keys are null; --key names another.\n", asked.key_field);
  }
  const demo::show_options options{.orders_program = fs::canonical("/proc/self/exe").replace_filename("orders"),
                                   .directory = scratch.path,
                                   .crash_rate = asked.crash_rate,
                                   .keep_running = asked.keep_running};
  bool sound = false;
  demo::run_show(place, input, options, interrupted, [&](const demo::show_result& result) {
    const auto& [sum, trouble] = result;
    demo::print_totals(sum);
    sound = trouble.empty() && sum.lost == 0 && sum.out_of_order == 0;
    scratch.keep = asked.keep || !sound;
    if (!trouble.empty()) fmt::print(stderr, "demo: {}, so unfinished records count as lost\n", trouble);
    if (scratch.keep) fmt::print(stderr, "The members' logs and archives are in {}\n", scratch.path.string());
  });
  return sound ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) {
  CLI::App flags{description, "./dev demo"};
  request asked;
  declare_flags(flags, asked);
  try {
    flags.parse(argc, argv);
    return run(asked);
  } catch (const CLI::ParseError& error) {
    return flags.exit(error) == 0 ? 0 : 2;
  } catch (const demo::bad_input& error) {
    fmt::print(stderr, "demo: {}\n", error.what());
    return 2;
  } catch (const std::exception& error) {
    fmt::print(stderr, "demo: {}\n", error.what());
    return 1;
  }
}

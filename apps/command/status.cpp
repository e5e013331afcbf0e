#include <fmt/core.h>

#include <chrono>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "command/commands.hpp"
#include "command/common/console.hpp"
#include "command/common/parser.hpp"
#include "command/status/fetch.hpp"
#include "command/status/report.hpp"

namespace troupe::command {
namespace {

constexpr std::int64_t known_version = 1;

void check_document(status::field document, const status::address& from) {
  const auto version = document["version"].count();
  if (!version || !document["live"].exists()) {
    throw std::runtime_error{
        fmt::format("{} is not the status of a Troupe consumer; give the address of its --http", from.shown)};
  }
  if (version != known_version) {
    throw std::runtime_error{fmt::format("{} has version {} of the format, and this command reads {}; upgrade it",
                                         from.shown, *version, known_version)};
  }
}

}  // namespace

int consumer_status(int argc, const char* const* argv) {
  return run_command("troupe status", [&](console& /*out*/) {
    std::string typed;
    std::chrono::seconds timeout{10};
    parser flags{"troupe status", "Show a running consumer's health, supervision tree, partitions and stuck records",
                 "The consumer must run with --http. Scripts can read its /status, which is JSON."};
    flags.add_subject("URL", "address", "Such as http://10.0.0.7:8080/, 10.0.0.7:8080, or 8080 on this machine", typed);
    flags.add_count("--timeout", "SECONDS", "How long to wait for the whole answer (10)", 900, timeout);
    if (!flags.parse({argv, static_cast<std::size_t>(argc)})) return 0;

    const status::address from = status::locate(typed);
    const auto parsed = nlohmann::json::parse(status::fetch(from, timeout), nullptr, /*allow_exceptions=*/false);
    const status::field document{&parsed};
    check_document(document, from);
    fmt::print("{}", status::as_text(document));
    return 0;
  });
}

}  // namespace troupe::command

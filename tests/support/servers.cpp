#include "support/servers.hpp"

#include <unistd.h>

#include <exception>
#include <iostream>
#include <utility>

#include "support/paths.hpp"
#include "support/process.hpp"

namespace troupe::test {
namespace {

int shared_port(const std::string& kind) {
  return std::stoi(kind == "postgres" ? environment_or("TEST_POSTGRES_PORT", "15432")
                                      : environment_or("TEST_REDIS_PORT", "16379"));
}

}  // namespace

own_server::own_server(std::string kind, int distance)
    : kind_{std::move(kind)},
      port_{std::to_string(shared_port(kind_) + distance)},
      scratch_{std::filesystem::temp_directory_path() / ("troupe-server-" + std::to_string(getpid()) + "-" + port_)} {
  std::filesystem::create_directories(scratch_);
  command("down");  // A test that was killed leaves its server behind.
  url_ = command("up");
}

own_server::~own_server() {
  try {
    command("down");
    std::filesystem::remove_all(scratch_);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
}

std::string own_server::command(const std::string& verb) const {
  std::string printed = run({source_dir() / "tests/stores/servers", verb, kind_, "--port", port_}, scratch_);
  if (printed.ends_with('\n')) printed.pop_back();
  return printed;
}

}  // namespace troupe::test

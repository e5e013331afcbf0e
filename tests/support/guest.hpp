// The user of the SASL listener, who has no rights until a test grants them.
#pragma once

#include <string>
#include <troupe/settings.hpp>
#include <utility>
#include <vector>

#include "support/process.hpp"
#include "support/scene.hpp"

namespace troupe::test {

/// `config`, whose brokers are `kafka_sasl_bootstrap()`, with the guest's login.
[[nodiscard]] inline settings as_guest(settings config, const std::string& password = "guest-secret") {
  config.set("security.protocol", "SASL_PLAINTEXT").set("sasl.mechanism", "PLAIN");
  return config.set("sasl.username", "guest").set("sasl.password", password);
}

/// Grants `operation` on what starts with the names in `resources`, which are flags of `AclCommand`.
inline void allow_guest(const scene& test, const std::string& operation, std::vector<std::string> resources) {
  resources.insert(resources.end(), {"--add", "--allow-principal", "User:guest", "--operation", operation,
                                     "--resource-pattern-type", "prefixed"});
  run_kafka_tool("AclCommand", std::move(resources), test.directory);
}

}  // namespace troupe::test

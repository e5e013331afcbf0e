// The user of the SASL listener, who has no rights until a test grants them.
#pragma once

#include <string>
#include <troupe/settings.hpp>

#include "support/admin.hpp"
#include "support/scene.hpp"

namespace troupe::test {

/// `config`, whose brokers are `kafka_sasl_bootstrap()`, with the guest's login.
[[nodiscard]] inline settings as_guest(settings config, const std::string& password = "guest-secret") {
  config.set("security.protocol", "SASL_PLAINTEXT").set("sasl.mechanism", "PLAIN");
  return config.set("sasl.username", "guest").set("sasl.password", password);
}

}  // namespace troupe::test

// librdkafka's settings as plain data.
#pragma once

#include <functional>
#include <map>
#include <string>

namespace troupe::kafka {

/// The properties of one client, by librdkafka's names.
using properties = std::map<std::string, std::string, std::less<>>;

}  // namespace troupe::kafka

// What the librdkafka in this process accepts as settings.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kafka/client/properties.hpp"

namespace troupe::kafka {

/// Which client reads a property.
enum class property_scope : std::uint8_t { both, consumer, producer };

/// What a property's value looks like. A `choice` is one or more words from a list.
enum class property_type : std::uint8_t { text, integer, real, boolean, choice };

/// One row of librdkafka's own table of properties.
struct property_info {
  property_scope scope = property_scope::both;  ///< The other client warns about it.
  property_type type = property_type::text;     ///< How to read a value.
  std::string range;                            ///< Such as `1 .. 1000` or `any, v4, v6`; empty for text.
  std::string fallback;                         ///< librdkafka's default.
  std::string alias_of;                         ///< Its other name, if this one is an alias.
};

/// Every documented property, by name.
const std::map<std::string, property_info, std::less<>>& documented_properties();

/// The property of this name, documented or not; null if librdkafka has none.
const property_info* find_property(std::string_view name);

/// Why librdkafka refuses this value, if it does. The text may quote the value.
std::optional<std::string> refusal_of(const std::string& name, const std::string& value);

/// What librdkafka said about a client's properties.
struct trial {
  std::optional<std::string> refusal;  ///< Why it built no client.
  std::vector<std::string> warnings;   ///< What it logged about them.
};

/// Builds a consumer, or else a producer, that has no brokers, and destroys it. This reads the TLS files. Leave out
/// Kerberos and OAuth settings, since those clients log in at once.
trial try_client(property_scope client, properties settings);

}  // namespace troupe::kafka

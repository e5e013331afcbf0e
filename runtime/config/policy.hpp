// The librdkafka properties that Troupe owns, and those whose default it changes.
#pragma once

#include <span>
#include <string_view>

namespace troupe::config {

/// A property that Troupe has a value for.
struct preset {
  std::string_view key;     ///< Its canonical name.
  std::string_view value;   ///< Empty if it must stay unset.
  std::string_view reason;  ///< Why, for messages and the manual.
};

/// The properties that Troupe's promises rest on. Any other value is refused.
std::span<const preset> owned_properties();

/// The defaults that depend on no other setting.
std::span<const preset> default_properties();

}  // namespace troupe::config

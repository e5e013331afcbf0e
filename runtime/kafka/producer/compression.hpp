// For records that fit a topic only compressed, as they did where they were read.
#pragma once

#include "kafka/client/properties.hpp"

namespace troupe::kafka {

/// A producer's settings, changed to make records as small as it can.
inline properties with_best_compression(properties settings) {
  settings["compression.type"] = "zstd";
  settings["compression.level"] = "12";
  return settings;
}

}  // namespace troupe::kafka

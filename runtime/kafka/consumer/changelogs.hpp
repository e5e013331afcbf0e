// Creates and reads the changelogs of stateful routes.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>

#include "core/messages/ports.hpp"
#include "core/state/changelog.hpp"
#include "kafka/client/properties.hpp"

namespace troupe::kafka {

/// It connects when it is first used, and reads a few partitions at a time, which bounds its memory.
std::shared_ptr<core::changelog_reader> make_changelog_reader(properties consumer_settings,
                                                              properties producer_settings, std::size_t largest_record,
                                                              std::function<void(const core::log_line&)> log);

}  // namespace troupe::kafka

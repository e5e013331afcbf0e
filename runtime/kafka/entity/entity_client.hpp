// `entity_topics` on Kafka.
#pragma once

#include <functional>
#include <memory>

#include "core/entity/entity_topics.hpp"
#include "core/messages/ports.hpp"
#include "kafka/client/properties.hpp"

namespace troupe::kafka {

/// It joins no group, and connects only when it is first used.
std::shared_ptr<core::entity_topics> make_entity_client(properties consumer_settings,
                                                        const properties& producer_settings, std::size_t largest_record,
                                                        std::function<void(const core::log_line&)> log);

}  // namespace troupe::kafka

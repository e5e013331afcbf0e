#include "core/entity/entity_topics.hpp"

#include <fmt/core.h>

#include <troupe/settings.hpp>

namespace troupe::core {

void check_partitions(const mailbox_topic& wanted, std::int32_t of_mailbox, std::optional<std::int32_t> of_changelog) {
  const std::int32_t in_use = of_changelog.value_or(of_mailbox);
  if (in_use != wanted.partitions) {
    throw settings_error{{fmt::format(
        "mailbox_partitions is {}, but the entities of {} are spread over {}, and would lose their state; set it to {}",
        wanted.partitions, wanted.name, in_use, in_use)}};
  }
  if (of_mailbox >= in_use) return;
  throw settings_error{{fmt::format("{} has {} partitions, but its entities are spread over {}; give it that many",
                                    wanted.name, of_mailbox, in_use)}};
}

}  // namespace troupe::core

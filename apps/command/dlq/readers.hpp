// Who will read a replay. It is settled before anything is written.
#pragma once

#include <stop_token>

#include "command/dlq/dead_letter_topic.hpp"
#include "command/dlq/report.hpp"

namespace troupe::dlq {

/// For `--to-source`: names the other groups that read each source, in notes and in `plan`. Throws if there are any,
/// or if that cannot be found out, unless the user has agreed or it is a dry run.
void name_other_groups(const request& asked, report& plan, console& out);

/// Prepares the retry topics, and waits until each running group has taken up its own, or `stop` is requested. Throws
/// if one does not, or if a stopped group is another client's. A dry run waits for none.
void await_groups(const request& asked, report& plan, dead_letter_topic& box, console& out,
                  const std::stop_token& stop);

}  // namespace troupe::dlq

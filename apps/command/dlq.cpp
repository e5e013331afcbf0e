#include "command/commands.hpp"
#include "command/dlq/verbs.hpp"

namespace troupe::command {

int dead_letters(int argc, const char* const* argv) {
  return run_command("troupe dlq", [&](console& out) {
    const auto asked = dlq::read_request({argv, static_cast<std::size_t>(argc)});
    if (!asked) return 0;
    out.hide(asked->settings.secrets);
    out.note_problems(asked->settings.problems);
    if (!asked->settings.problems.empty()) return 2;
    const auto action = asked->action == dlq::verb::list   ? dlq::list
                        : asked->action == dlq::verb::show ? dlq::show
                                                           : dlq::replay;
    return action(*asked, out);
  });
}

}  // namespace troupe::command

#include <cstdio>
#include <optional>
#include <stdexcept>

#include "command/commands.hpp"
#include "command/dlq/verbs.hpp"

namespace troupe::command {
namespace {

int run(const dlq::request& asked, dlq::console& out) {
  // These are escaped and free of secrets already.
  for (const auto& problem : asked.settings.problems) std::fprintf(stderr, "troupe dlq: %s\n", problem.c_str());
  if (!asked.settings.problems.empty()) return 2;
  const auto action = asked.action == dlq::verb::list   ? dlq::list
                      : asked.action == dlq::verb::show ? dlq::show
                                                        : dlq::replay;
  const int status = action(asked, out);
  if (std::fflush(stdout) != 0) throw std::runtime_error{"cannot write to stdout"};
  return status;
}

}  // namespace

int dead_letters(int argc, const char* const* argv) {
  std::optional<dlq::console> out{std::in_place};
  try {
    const auto asked = dlq::read_request({argv, static_cast<std::size_t>(argc)});
    return asked ? run(*asked, out.emplace(asked->settings.secrets)) : 0;
  } catch (const dlq::usage_error& error) {
    out->note(error.what());
    return 2;
  } catch (const std::runtime_error& error) {
    out->note(error.what());
    return 1;
  }
}

}  // namespace troupe::command

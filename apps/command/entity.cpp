#include <fmt/format.h>

#include <chrono>
#include <string>

#include "command/commands.hpp"
#include "command/common/console.hpp"
#include "command/common/parser.hpp"
#include "core/base/partitioner.hpp"
#include "core/entity/query.hpp"
#include "kafka/entity/changelog_search.hpp"
#include "observe/http/entity_json.hpp"

namespace troupe::command {
namespace {

struct entity_request {
  std::string group{};
  std::string type{};
  std::string id{};
  std::optional<std::string> alias{};
  std::chrono::seconds timeout{10};
};

query_result<std::string> look_up(const entity_request& asked, const kafka::properties& settings) {
  const std::string alias = asked.alias.value_or(asked.group);
  const std::string changelog = core::changelog_topic(core::mailbox_name(asked.type, alias), alias);
  const std::map<std::string, int> topics = kafka::cluster_client{settings, asked.timeout}.describe().topics;
  if (!topics.contains(changelog)) {
    throw usage_error{
        fmt::format("there is no topic {} that this user may see; check the group, the type and --alias", changelog)};
  }
  kafka::log_reader reader{settings, asked.timeout};
  const topic_partition where{changelog, core::partition_of(asked.id, topics.at(changelog))};
  return core::result_of(kafka::search_changelog(reader, where, core::entity_key(asked.id), 0));
}

}  // namespace

int show_entity(int argc, const char* const* argv) {
  return run_command("troupe entity", [&](console& out) {
    entity_request asked;
    parser flags{"troupe entity", "Print an entity's committed state and timers as JSON, whether or not its group runs",
                 "Settings come from -F, the environment and -X, as for 'troupe check'.\n"
                 "It exits with 1 if there is no such entity."};
    flags.add_subject("GROUP", "group", "The consumer group's id", asked.group);
    flags.add_subject("TYPE", "type", "The name under which the entities are declared", asked.type);
    flags.add_subject("ID", "id", "The entity's id", asked.id);
    flags.add_settings();
    flags.add("--alias", "NAME", "The group's troupe.group.alias, if it has one", "a name",
              [&](const std::string& text) { return !asked.alias.emplace(text).empty(); });
    flags.add_count("--timeout", "SECONDS", "How long to wait for each answer of the cluster (10)", 900, asked.timeout);
    if (!flags.parse({argv, static_cast<std::size_t>(argc)})) return 0;

    const config::resolved settings = flags.read_settings();
    out.hide(settings.secrets);
    out.note_problems(settings.problems);
    if (!settings.problems.empty()) return 2;
    const query_result<std::string> found = look_up(asked, settings.consumer);
    fmt::print("{}", observe::entity_as_json(asked.type, asked.id, found));
    flush_output();
    return found.state || !found.timers.empty() ? 0 : 1;
  });
}

}  // namespace troupe::command

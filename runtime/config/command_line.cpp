#include "config/command_line.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <filesystem>
#include <map>
#include <type_traits>
#include <variant>

#include "config/names.hpp"
#include "config/options.hpp"
#include "config/text.hpp"

namespace troupe::config {
namespace {

constexpr int usage_status = 2;

/// A flag that takes one value each time it is given.
const CLI::Option* add_repeatable(CLI::App& app, const char* name, const char* value_name, const char* help) {
  return app.add_option(name)->description(help)->type_name(value_name)->take_all();
}

void add_own(CLI::App& app, const flag& own, bool& target) { app.add_flag(own.name, target, own.help); }

template <class Value>
void add_own(CLI::App& app, const flag& own, Value& target) {
  auto* option = app.add_option(own.name, target, own.help)->capture_default_str();
  if (names_a_secret(own.name) || contains_a_secret(option->get_default_str())) option->default_str("");
  if constexpr (!std::is_same_v<Value, std::vector<std::string>>) option->take_last();
}

void add_own_flags(CLI::App& app, const std::vector<flag>& own_flags, reading& into) {
  for (const auto& own : own_flags) {
    const auto complain = [&](const std::string& why) {
      into.problems.push_back(fmt::format("code: the flag {}: {}", printable(own.name), why));
    };
    if (std::visit([](const auto* target) { return target == nullptr; }, own.target)) {
      complain("its target is null; point it at a variable");
      continue;
    }
    try {
      std::visit([&](auto* target) { add_own(app, own, *target); }, own.target);
    } catch (const CLI::ConstructionError& error) {
      complain(printable(error.what()) + "; give it another name");
    }
  }
}

void add_property(const std::string& assignment, reading& into) {
  if (const auto equals = assignment.find('='); equals != std::string::npos) {
    into.entries.push_back({assignment.substr(0, equals), assignment.substr(equals + 1), "-X"});
  } else {
    const auto shown = is_known(assignment) ? printable(assignment) : hidden;
    into.problems.push_back(fmt::format("-X: {}: no value; write -X key=value", shown));
  }
}

// An empty setting is unset, so a shell variable that is missing would start a backfill at the very beginning.
void add_start(const std::string& time, reading& into) {
  if (time.find_first_not_of(' ') == std::string::npos)
    into.problems.emplace_back("--from has no time; give one, or leave the flag out");
  into.entries.push_back({"troupe.from", time, "--from"});
}

/// Names a flag, but gives only the place of a bare word: that may be the rest of an unquoted password.
std::string unexpected(const std::string& extra, std::span<const char* const> arguments) {
  if (extra.starts_with('-') && extra != "--") return "unknown flag " + printable(extra.substr(0, extra.find('=')));
  const auto place = std::ranges::find(arguments.subspan(1), extra) - arguments.begin();
  return fmt::format("argument {} belongs to no flag; put quotes around a value with spaces", place);
}

command_line usage_error(const CLI::App& app, const std::string& what) {
  const auto name = printable(app.get_name());
  return {{}, {}, usage_status, fmt::format("{0}: {1}\nRun {0} --help for the flags.\n", name, what)};
}

}  // namespace

command_line read_command_line(std::span<const char* const> arguments, const std::vector<flag>& own_flags) {
  command_line result;
  if (arguments.empty()) return result;

  CLI::App app{"", std::filesystem::path{arguments.front()}.filename().string()};
  const auto* brokers = add_repeatable(app, "-b,--brokers", "HOST:PORT,...", "Sets bootstrap.servers");
  const auto* group = add_repeatable(app, "-G,--group", "GROUP", "Sets group.id");
  const auto* http = add_repeatable(app, "--http", "[HOST:]PORT", "Sets troupe.http.address");
  const auto* file = add_repeatable(app, "-F", "FILE", "Reads a properties file, kcat's or a Java client's");
  const auto* property = add_repeatable(app, "-X", "KEY=VALUE", "Sets a librdkafka property or one of those below");
  add_own_flags(app, own_flags, result.flags);
  // A program may have flags of its own with these names.
  const auto is_free = [&](const char* name) { return app.get_option_no_throw(name) == nullptr; };
  const auto* from = is_free("--from") ? add_repeatable(app, "--from", "TIME", "Sets troupe.from") : nullptr;
  const auto* until_end =
      is_free("--until-end") ? app.add_flag("--until-end")->description("Sets troupe.until.end") : nullptr;
  app.footer(options_as_help() +
             "\nFlags override the environment (TROUPE_GROUP_ID sets group.id), which overrides the file.");

  try {
    app.parse(static_cast<int>(arguments.size()), arguments.data());
  } catch (const CLI::CallForHelp&) {
    return {{}, {}, 0, app.help()};
  } catch (const CLI::ExtrasError&) {
    return usage_error(app, unexpected(app.remaining().at(0), arguments));
  } catch (const CLI::ParseError& error) {
    return usage_error(app, printable(error.what()));
  }

  // In the order typed, so that the later of `-b` and `-X bootstrap.servers=` wins.
  std::map<const CLI::Option*, std::size_t> seen;
  for (const auto* option : app.parse_order()) {
    const auto value = [&] { return option->results().at(seen[option]++); };
    if (option == brokers) result.flags.entries.push_back({"bootstrap.servers", value(), "-b"});
    if (option == group) result.flags.entries.push_back({"group.id", value(), "-G"});
    if (option == http) result.flags.entries.push_back({"troupe.http.address", value(), "--http"});
    if (option == from) add_start(value(), result.flags);
    if (option == until_end) result.flags.entries.push_back({"troupe.until.end", value(), "--until-end"});
    if (option == file) result.files.push_back(value());
    if (option == property) add_property(value(), result.flags);
  }
  return result;
}

}  // namespace troupe::config

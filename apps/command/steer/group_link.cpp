#include "command/steer/group_link.hpp"

#include <fmt/core.h>
#include <pwd.h>
#include <unistd.h>

#include <array>
#include <thread>

#include "command/common/cluster.hpp"
#include "config/text.hpp"
#include "core/actor/actor.hpp"

namespace troupe::steer {
namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr auto between_roll_calls = 100ms;

std::string user_at_host() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  passwd entry{};
  passwd* found = nullptr;
  std::array<char, 4096> room{};
  getpwuid_r(getuid(), &entry, room.data(), room.size(), &found);
  return fmt::format("{}@{}", found != nullptr ? found->pw_name : std::to_string(getuid()), host.data());
}

std::string alias_in(const group_request& asked, const config::resolved& settings) {
  return asked.alias.value_or(settings.group_alias.empty() ? asked.group : settings.group_alias);
}

}  // namespace

void group_request::add_flags(command::parser& flags) {
  flags.add_subject("GROUP", "group", "The consumer group's id", group);
  flags.add_settings();
  flags.add("--alias", "NAME", "The group's troupe.group.alias, if it has one", "a name",
            [this](const std::string& text) { return !alias.emplace(text).empty(); });
  flags.add_count("--timeout", "SECONDS", "How long to wait for the members, and for each answer of the cluster (10)",
                  900, timeout);
}

void group_request::add_author(command::parser& flags) {
  flags.add("--by", "NAME", "Who gives the order (USER@HOST)", "a name of up to 200 bytes",
            [this](const std::string& text) { return !by.emplace(text).empty() && text.size() <= 200; });
}

std::optional<config::resolved> group_request::read_settings(const command::parser& flags,
                                                             command::console& out) const {
  if (group.empty()) throw command::usage_error{"the group's id is empty; give one"};
  config::resolved settings = flags.read_settings();
  out.hide(settings.secrets);
  out.note_problems(settings.problems);
  return settings.problems.empty() ? std::optional{std::move(settings)} : std::nullopt;
}

group_link::group_link(const group_request& asked, const config::resolved& settings, command::console& out)
    : asked_{asked},
      out_{out},
      names_{alias_in(asked, settings)},
      address_{core::control_topic_name(names_.alias()), settings.consumer, settings.producer},
      cluster_{settings.consumer, asked.timeout},
      groups_{settings.consumer, asked.timeout} {
  kafka::cluster_description found = command::reach_cluster(cluster_);
  if (found.embedded) {
    throw kafka::cluster_error{
        "'troupe broker' cannot describe groups; use the controls of the consumer's status page"};
  }
  topics_ = std::move(found.topics);
}

std::set<std::string> group_link::topics_read() {
  std::set<std::string> read;
  for (const auto& [source, commit] : commits()) read.insert(source.topic);
  for (const kafka::group_member& member : describe().members) {
    for (const topic_partition& each : member.assigned) read.insert(each.topic);
  }
  refuse_other_alias(read);
  return read;
}

// An order would go to a topic that no member reads, and a rewind would take the retry topics for sources.
void group_link::refuse_other_alias(const std::set<std::string>& read) const {
  if (asked_.alias || names_.alias() != group()) return;
  for (const std::string& topic : read) {
    for (int tier = core::replay_tier; tier <= core::highest_tier; ++tier) std::ignore = names_.retry({topic, tier});
  }
  for (const std::string& topic : read) {
    if (!core::is_retry_topic(topic) || names_.tier_of(topic)) continue;
    throw kafka::cluster_error{
        fmt::format("the group reads {}, so it has a troupe.group.alias; give that with --alias", topic)};
  }
}

void group_link::refuse_unknown(std::string_view otherwise) {
  std::vector<std::string> known;
  for (const auto& [name, presence] : groups_.list()) known.push_back(name);
  const std::optional<std::string> meant = config::nearest(group(), known);
  throw kafka::cluster_error{fmt::format("the cluster knows no group {}; {}{}", group(),
                                         meant ? fmt::format("did you mean {}? If not, ", *meant) : "", otherwise)};
}

bool group_link::open() {
  if (topic_) return true;
  const kafka::control_topic::finding found = topic_.emplace(address_).look(asked_.timeout);
  if (found.access == core::control_access::reading) {
    read_orders();
    return true;
  }
  topic_.reset();
  if (found.access == core::control_access::missing) return false;
  throw kafka::cluster_error{fmt::format("{}: {}", address_.topic, found.problem)};
}

void group_link::provide() {
  const std::set<std::string> read = topics_read();
  const std::atomic<bool> never_closing{false};
  kafka::provide_control_topic(address_, read.empty() ? "" : *read.begin(), never_closing);
  for (const auto deadline = steady_clock::now() + asked_.timeout; !open(); std::this_thread::sleep_for(100ms)) {
    if (steady_clock::now() > deadline) throw kafka::cluster_error{address_.topic + " is still missing; try again"};
  }
}

void group_link::read_orders() {
  topic_->start_reading();
  for (const auto deadline = steady_clock::now() + asked_.timeout; !read_one().is_at_end;) {
    if (steady_clock::now() > deadline)
      throw kafka::cluster_error{fmt::format("cannot read {}: timed out", address_.topic)};
  }
}

group_link::reading group_link::read_one() {
  using kafka::control_topic;
  reading got;
  const auto take = [&](const core::control_record& record) {
    core::control_log::applied found = log_.apply(record, steady_clock::now());
    got.order = std::move(found.order);
    if (!found.problem.empty() && damaged_keys_.insert(record.key).second)
      out_.note(address_.topic + ": " + found.problem);
  };
  std::visit(
      core::overloaded{
          [](std::monostate /*nothing*/) {}, take, [&](control_topic::orders_read /*end*/) { got.is_at_end = true; },
          [&](const control_topic::batch_damaged& batch) { out_.note(address_.topic + ": " + batch.problem); },
          [&](const control_topic::reading_refused& refusal) {
            throw kafka::cluster_error{address_.topic + ": " + refusal.problem};
          }},
      topic_->poll(20ms));
  return got;
}

void group_link::give(core::group_order order) {
  order.by = asked_.by.value_or(user_at_host());
  order.at = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  const core::control_record record = core::to_record(order);
  const core::group_order as_written = core::read_order(record);  // Invalid UTF-8 does not come back as it was.
  topic_->post(record);
  topic_->flush(asked_.timeout);
  for (const auto deadline = steady_clock::now() + asked_.timeout; read_one().order != as_written;) {
    if (steady_clock::now() > deadline) throw kafka::cluster_error{"the order is written, but cannot be read back"};
  }
}

void group_link::listen(std::chrono::milliseconds time) {
  for (const auto end = steady_clock::now() + time; steady_clock::now() < end;) read_one();
  log_.forget_members(steady_clock::now() - core::summary_lifetime);
}

roll_call group_link::await_members() {
  for (const auto deadline = steady_clock::now() + asked_.timeout;; listen(between_roll_calls)) {
    roll_call found = call_roll(describe(), log_);
    if (found.is_complete() || steady_clock::now() >= deadline) return found;
  }
}

}  // namespace troupe::steer

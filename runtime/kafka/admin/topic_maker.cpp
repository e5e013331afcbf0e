#include "kafka/admin/topic_maker.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <stdexcept>
#include <troupe/settings.hpp>

#include "core/entity/entity_topics.hpp"
#include "core/plan/group_topics.hpp"

namespace troupe::kafka {
namespace {

using configuration = topic_admin::configuration;

constexpr const char* size_limit = "max.message.bytes";
constexpr const char* small_segment = "67108864";
constexpr std::int64_t room_for_headers = 4'096;

std::string with_room_for_headers(std::int64_t size) {
  return std::to_string(std::min<std::int64_t>(size + room_for_headers, INT32_MAX));
}

std::string value_of(const configuration& all, const std::string& name) {
  const auto found = all.find(name);
  return found == all.end() ? "" : found->second.value;
}

std::optional<std::int64_t> number_of(const configuration& all, const std::string& name) {
  std::int64_t number = 0;
  return absl::SimpleAtoi(value_of(all, name), &number) ? std::optional{number} : std::nullopt;
}

bool is_compacted(const configuration& all) {
  return value_of(all, "cleanup.policy").find("compact") != std::string::npos;
}

std::optional<core::topic_limits> limits_in(const configuration& all) {
  const std::optional<std::int64_t> bytes = number_of(all, size_limit);
  if (!bytes) return std::nullopt;
  core::topic_limits limits{static_cast<std::size_t>(*bytes), is_compacted(all)};
  if (value_of(all, "message.timestamp.type") == "LogAppendTime") return limits;
  const auto limit = [&](const char* name) {
    return std::chrono::milliseconds{number_of(all, name).value_or(INT64_MAX)};
  };
  const auto either_way = limit("message.timestamp.difference.max.ms");  // Before Kafka 4.
  limits.in_the_past = std::min(limit("message.timestamp.before.max.ms"), either_way);
  limits.in_the_future = std::min(limit("message.timestamp.after.max.ms"), either_way);
  return limits;
}

// What makes the model's records safer than the brokers' defaults would. A copy must be as safe as its original.
properties durability_of(const configuration& model) {
  properties kept;
  for (const auto& [name, entry] : model) {
    const bool matters =
        name == "min.insync.replicas" || (name == "unclean.leader.election.enable" && entry.value == "false");
    if (matters && entry.is_own) kept[name] = entry.value;
  }
  return kept;
}

}  // namespace

topic_maker::topic_maker(const properties& settings, reporter& reports, const std::atomic<bool>& closing)
    : admin_{settings, reports, closing},
      reports_{reports},
      may_auto_create_{!settings.contains("allow.auto.create.topics") ||
                       settings.at("allow.auto.create.topics") != "false"} {}

core::topic_prepared topic_maker::prepare(const core::prepare_topic& request) {
  try {
    const std::optional<topic_admin::shape> found = admin_.find(request.topic);
    if (admin_.is_embedded()) {
      return {request.topic, admin_.find_or_auto_create(request.topic).value_or(topic_admin::shape{}).partitions};
    }
    if (!found) return {request.topic, create_for_copies(request)};
    check_keeps_copies(request.topic);
    return {request.topic, found->partitions};
  } catch (const std::runtime_error& error) {
    return {request.topic, 0, error.what()};
  }
}

std::int32_t topic_maker::create_for_copies(const core::prepare_topic& request, std::optional<std::int32_t> partitions,
                                            std::optional<std::size_t> largest_record) {
  const std::optional<topic_admin::shape> found = request.model.empty() ? std::nullopt : admin_.find(request.model);
  const configuration model = (found ? admin_.configuration_of(request.model) : std::nullopt).value_or(configuration{});
  topic_admin::shape shape = found.value_or(topic_admin::shape{});
  shape.partitions = partitions.value_or(shape.partitions);
  properties needed = durability_of(model);
  needed.insert({{"cleanup.policy", "delete"}, {"retention.ms", "-1"}});
  properties optional{{"retention.bytes", "-1"}};
  const auto largest = largest_record ? static_cast<std::int64_t>(*largest_record) : number_of(model, size_limit);
  if (largest) optional[size_limit] = with_room_for_headers(*largest);
  if (partitions) optional["segment.bytes"] = small_segment;  // A purge frees only whole segments.
  create(request.topic, shape, needed, std::move(optional));
  reports_.log({log_level::info, fmt::format("created the topic {}, with unlimited retention", request.topic)});
  return shape.partitions;
}

// The changelog is made last and never grows, so it tells over how many partitions the entities are spread.
void topic_maker::prepare_mailbox(const core::mailbox_topic& mailbox, const std::string& changelog,
                                  const std::string& model, std::size_t largest_record) {
  const std::optional<topic_admin::shape> state = admin_.find(changelog);
  if (admin_.is_embedded()) throw settings_error{{"the embedded broker has no transactions; use Apache Kafka"}};
  const auto in_use = state ? std::optional{state->partitions} : std::nullopt;
  if (admin_.find(mailbox.name)) {
    check_keeps_copies(mailbox.name);
  } else {
    core::check_partitions(mailbox, mailbox.partitions, in_use);
    if (state) reports_.log({log_level::error, mailbox.name + " was deleted, with any message or due timer in it"});
    create_for_copies({mailbox.name, model}, mailbox.partitions, largest_record);
  }
  const std::optional<topic_admin::shape> made = admin_.find(mailbox.name);  // Another member may have been first.
  if (!made) throw std::runtime_error{fmt::format("the brokers do not describe {}", mailbox.name)};
  core::check_partitions(mailbox, made->partitions, in_use);
  if (made->partitions > mailbox.partitions) {
    warn_once(
        fmt::format("{} has been given {} partitions, but its entities cannot move, so only the first {} are used",
                    mailbox.name, made->partitions, mailbox.partitions));
  }
  std::ignore = prepare_changelog({changelog, mailbox.partitions - 1}, mailbox.name, largest_record);
}

// Managed clusters have policies on settings. Their reason tends to name the one that it is about.
void topic_maker::create(const std::string& topic, topic_admin::shape wanted, const properties& needed,
                         properties optional) {
  while (true) {
    properties all = needed;
    all.insert(optional.begin(), optional.end());
    try {
      return admin_.create(topic, wanted, all);
    } catch (const topic_admin::settings_refused& refusal) {
      if (optional.empty()) throw;
      const auto is_named = [&](const auto& each) { return refusal.reason.find(each.first) != std::string::npos; };
      if (std::erase_if(optional, is_named) == 0) optional.clear();
      reports_.log(
          {log_level::warning,
           fmt::format("the brokers refuse a setting of {}, so Troupe tries without: {}", topic, refusal.reason),
           "refused settings"});
    }
  }
}

void topic_maker::check_keeps_copies(const std::string& topic) {
  const std::optional<configuration> found = admin_.configuration_of(topic);
  if (!found) {
    return warn_once(
        fmt::format("this user may not read the settings of {}, so nothing checks that it keeps its records; grant "
                    "DESCRIBE_CONFIGS",
                    topic));
  }
  if (is_compacted(*found)) {
    throw std::runtime_error{fmt::format(
        "{} is compacted, which would erase all but each key's last record; set its cleanup.policy to delete", topic)};
  }
  for (const char* name : {"retention.ms", "retention.bytes"}) {
    if (number_of(*found, name).value_or(-1) < 0) continue;
    warn_once(fmt::format("{} has {}={}, so it deletes records that nobody may have handled; set that to -1", topic,
                          name, value_of(*found, name)));
  }
}

std::int32_t topic_maker::prepare_changelog(const topic_partition& changelog, const std::string& model,
                                            std::size_t largest_record) {
  const std::string& topic = changelog.topic;
  const std::optional<topic_admin::shape> found = admin_.find(topic);
  if (admin_.is_embedded()) throw std::runtime_error{"the embedded broker has no changelogs; use Apache Kafka"};
  if (found) check_is_compacted({topic, std::min(changelog.partition, found->partitions - 1)});
  if (found && changelog.partition < found->partitions) return found->partitions;

  const std::optional<topic_admin::shape> wanted = admin_.find(model);
  if (!wanted) throw std::runtime_error{fmt::format("the brokers do not describe {}", model)};
  if (found) {
    admin_.grow(topic, wanted->partitions);
    if (admin_.find(topic).value_or(*found).partitions >= wanted->partitions) return wanted->partitions;
    throw std::runtime_error{
        fmt::format("{} has fewer partitions than {}; give it {}", topic, model, wanted->partitions)};
  }
  properties needed = durability_of(admin_.configuration_of(model).value_or(configuration{}));
  needed["cleanup.policy"] = "compact";
  // Only closed segments are compacted, so small ones keep a restore short.
  create(topic, *wanted, needed,
         {{"delete.retention.ms", "86400000"},
          {"segment.bytes", small_segment},
          {size_limit, with_room_for_headers(static_cast<std::int64_t>(largest_record))}});
  reports_.log({log_level::info, fmt::format("created the compacted topic {}", topic)});
  return wanted->partitions;
}

// A topic that both compacts and deletes passes the trial. A restore then notices what it has deleted.
void topic_maker::check_is_compacted(const topic_partition& changelog) {
  const std::optional<configuration> found = admin_.configuration_of(changelog.topic);
  if (found ? value_of(*found, "cleanup.policy") == "compact" : admin_.refuses_null_keys(changelog)) return;
  throw std::runtime_error{
      fmt::format("{} would delete old state; set its cleanup.policy to compact alone", changelog.topic)};
}

topic_maker::finding topic_maker::prepare_to_write(const std::string& topic, const std::optional<std::string>& model,
                                                   bool is_mailbox) {
  try {
    // Only a restore may create a changelog, since it knows whether there was one.
    if (model && !core::is_changelog_topic(topic)) std::ignore = prepare({topic, *model});
    if (!(!model && !is_mailbox && may_auto_create_ ? admin_.find_or_auto_create(topic) : admin_.find(topic)))
      return {.is_missing = true};
    if (admin_.is_embedded()) return {core::topic_limits{}};
    return {limits_in(admin_.configuration_of(topic).value_or(configuration{}))};
  } catch (const std::runtime_error&) {
    return {.is_missing = true};  // The write says why.
  }
}

void topic_maker::warn_once(std::string text) {
  if (warnings_.insert(text).second) reports_.log({log_level::warning, std::move(text)});
}

std::size_t usual_batch_size(const properties& settings) {
  return settings.contains("batch.size") ? std::stoul(settings.at("batch.size")) : 1'000'000;
}

// Compression can make a batch a little larger.
std::size_t batch_size_within(std::size_t limit, std::size_t usual) {
  const std::size_t room = limit - limit / 32;
  return room >= usual ? usual : std::max<std::size_t>(std::bit_floor(room), 1);
}

}  // namespace troupe::kafka

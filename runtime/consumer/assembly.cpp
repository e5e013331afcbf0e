#include "consumer/assembly.hpp"

#include <utility>

#include "actors/director/messages.hpp"
#include "core/entity/query.hpp"
#include "kafka/consumer/changelogs.hpp"
#include "kafka/entity/entity_client.hpp"

namespace troupe::runtime {
namespace {

constexpr std::size_t usual_bytes_beyond_budget = std::size_t{64} << 20U;

template <class Message, class Server>
std::pair<const core::actor_id, caf_scheduler::port> port(core::address<Message> at, Server serve) {
  return {at.id, [serve](const core::message& mail) { serve(std::move(mail.as<Message>())); }};
}

auto writer_to(const std::shared_ptr<observe::log_writer>& log) {
  return [log](const core::log_line& line) { log->write(line); };
}

}  // namespace

assembly::assembly(const config::resolved& config, const std::shared_ptr<core::consumer_plan>& plan,
                   const std::shared_ptr<observe::log_writer>& log, std::shared_ptr<monitor> watchers)
    : jobs_{std::make_shared<job_runner>(*plan)},
      scheduler_{std::make_unique<caf_scheduler>(plan->tuning.scheduler_threads)},
      actors_{plan->actors = scheduler_->message_sender()},
      monitor_{std::move(watchers)},
      trimmer_{plan->tuning.budget_bytes + usual_bytes_beyond_budget},
      log_ends_{config.consumer, [this] { return monitor_->watched_partitions(); },
                [this](core::ends_read ends) { monitor_->take(std::move(ends)); }},
      producer_{config.producer, plan, actors_, writer_to(log)},
      poller_{config.consumer, config.producer, plan,
              actors_,         writer_to(log),  [this](const core::poller_pulse& pulse) { monitor_->take(pulse); }},
      running_scheduler_{std::move(scheduler_)} {
  plan->clock = std::chrono::system_clock::now;
  plan->rules = std::make_shared<core::topic_rules>(plan->clock);
  plan->dispose = [jobs = std::weak_ptr{jobs_}](std::shared_ptr<void> object) {
    if (const auto running = jobs.lock()) running->run({[last = std::move(object)] { return core::attempt{}; }}, {});
  };
  plan->changelogs =
      kafka::make_changelog_reader(config.consumer, config.producer, config.tuning.largest_output, writer_to(log));
  if (plan->has_timers()) {
    plan->entities =
        kafka::make_entity_client(config.consumer, config.producer, config.tuning.largest_output, writer_to(log));
  }
  core::allow_queries(plan);
  for (const auto& table : plan->tables) tables_.emplace_back(config.consumer, table, writer_to(log));
  running_scheduler_->open({port(core::ports::poller, [this](auto message) { poller_.post(std::move(message)); }),
                            port(core::ports::producer, [this](auto message) { producer_.post(std::move(message)); }),
                            port(core::ports::threads, [this](auto work) { jobs_->run(std::move(work), actors_); }),
                            port(core::ports::monitor, [this](auto message) { monitor_->take(std::move(message)); })},
                           core::registered::director.id, core::make_director(plan));
  steering_.emplace(
      kafka::control_address{core::control_topic_name(plan->own_topics.alias()), config.consumer, config.producer},
      plan,
      core::group_steering::own_status{[this] { return monitor_->statuses().usage(); },
                                       [this] { return monitor_->snapshot(); }},
      kafka::control_follower::listeners{
          [this](bool may_join) { poller_.permit_joining(may_join); },
          [this](core::group_view group) { monitor_->statuses().update(std::move(group)); }, writer_to(log)});
  if (!plan->tuning.has_bounds()) return;
  bounds_.emplace(config.consumer, plan, log, monitor_,
                  [this](core::fetch_bounds found) { poller_.post(std::move(found)); });
}

assembly::~assembly() {
  if (steering_) steering_->stop();
  if (bounds_) bounds_->finish();
}

}  // namespace troupe::runtime

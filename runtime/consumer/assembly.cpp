#include "consumer/assembly.hpp"

#include <utility>

#include "actors/director/director.hpp"
#include "kafka/consumer/changelogs.hpp"

namespace troupe::actors {
namespace {

template <class Message, class Server>
std::pair<const core::actor_id, stage::port> port(core::address<Message> at, Server serve) {
  return {at.id, [serve](const core::letter& mail) { serve(std::move(mail.as<Message>())); }};
}

auto writer_to(const std::shared_ptr<observe::journal>& log) {
  return [log](const core::log_line& line) { log->write(line); };
}

}  // namespace

assembly::assembly(const config::resolved& config, const std::shared_ptr<core::blueprint>& plan,
                   const std::shared_ptr<observe::journal>& log, std::shared_ptr<audience> watchers)
    : jobs_{std::make_shared<job_runner>(*plan)},
      stage_{std::make_unique<stage>()},
      actors_{plan->actors = stage_->post_office()},
      audience_{std::move(watchers)},
      end_scout_{config.consumer, [this] { return audience_->watched_partitions(); },
                 [this](core::ends_read ends) { audience_->take(std::move(ends)); }},
      producer_{config.producer, plan, actors_, writer_to(log)},
      poller_{config.consumer, config.producer, plan,
              actors_,         writer_to(log),  [this](const core::poller_pulse& pulse) { audience_->take(pulse); }},
      open_stage_{std::move(stage_)} {
  plan->rules = std::make_shared<core::topic_rules>(std::chrono::system_clock::now);
  plan->dispose = [jobs = std::weak_ptr{jobs_}](std::shared_ptr<void> object) {
    if (const auto running = jobs.lock()) running->run({[last = std::move(object)] { return core::attempt{}; }}, {});
  };
  plan->changelogs =
      kafka::make_changelog_reader(config.consumer, config.producer, config.tuning.largest_output, writer_to(log));
  open_stage_->open({port(core::ports::poller, [this](auto message) { poller_.post(std::move(message)); }),
                     port(core::ports::producer, [this](auto message) { producer_.post(std::move(message)); }),
                     port(core::ports::threads, [this](auto work) { jobs_->run(std::move(work), actors_); }),
                     port(core::ports::audience, [this](auto message) { audience_->take(std::move(message)); })},
                    core::cast::director.id, std::make_unique<core::director>(plan));
}

}  // namespace troupe::actors

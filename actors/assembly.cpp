#include "actors/assembly.hpp"

#include <utility>

#include "core/director.hpp"
#include "kafka/changelogs.hpp"
#include "kafka/compression.hpp"

namespace troupe::actors {
namespace {

template <class Message, class Server>
std::pair<const core::actor_id, stage::port> port(core::address<Message> at, Server serve) {
  return {at.id, [serve](const core::letter& mail) { serve(std::move(mail.as<Message>())); }};
}

auto writer_to(const std::shared_ptr<observe::journal>& log) {
  return [log](const core::log_line& line) { log->write(line); };
}

// With no size limit of its own, it leaves to the topic whether a large dead letter fits.
kafka::properties without_batches(kafka::properties settings) {
  settings.insert_or_assign("batch.num.messages", std::string{"1"});
  settings.insert_or_assign("message.max.bytes", std::string{"1000000000"});
  return kafka::with_best_compression(std::move(settings));
}

}  // namespace

assembly::assembly(const config::resolved& config, const std::shared_ptr<core::blueprint>& plan,
                   const std::shared_ptr<observe::journal>& log, std::shared_ptr<audience> watchers)
    : stage_{std::make_unique<stage>()},
      actors_{plan->actors = stage_->post_office()},
      audience_{std::move(watchers)},
      errands_{config.tuning.shutdown_timeout / 20},
      end_scout_{config.consumer, [this] { return audience_->watched_partitions(); },
                 [this](core::ends_read ends) { audience_->take(std::move(ends)); }},
      producer_{config.producer, plan, actors_, writer_to(log)},
      unbatched_producer_{without_batches(config.producer), plan, actors_, writer_to(log)},
      poller_{config.consumer, config.producer, plan,
              actors_,         writer_to(log),  [this](const core::poller_pulse& pulse) { audience_->take(pulse); }},
      open_stage_{std::move(stage_)} {
  plan->changelogs =
      kafka::make_changelog_reader(config.consumer, config.producer, config.tuning.largest_output, writer_to(log));
  open_stage_->open(
      {port(core::ports::poller, [this](auto message) { poller_.post(std::move(message)); }),
       port(core::ports::producer, [this](auto message) { producer_.post(std::move(message)); }),
       port(core::ports::unbatched_producer, [this](auto message) { unbatched_producer_.post(std::move(message)); }),
       port(core::ports::threads, [this](auto work) { run(std::move(work)); }),
       port(core::ports::audience, [this](auto message) { audience_->take(std::move(message)); })},
      core::cast::director.id, std::make_unique<core::director>(plan));
}

// The task may outlive this object, so it shares nothing with it.
void assembly::run(core::job work) {
  const std::shared_ptr<void> ticket = work.reply_to ? nullptr : errands_.ticket();
  threads_.run([ticket, actors = actors_, work = std::move(work)]() mutable -> std::function<void()> {
    const core::time_point began = std::chrono::steady_clock::now();
    core::attempt result = std::exchange(work.work, nullptr)();
    if (!work.reply_to) return nullptr;
    auto done =
        std::make_shared<core::job_done>(core::job_done{std::move(result), std::chrono::steady_clock::now() - began});
    return [actors, to = work.reply_to, done] { actors.send(to, std::move(*done)); };
  });
}

}  // namespace troupe::actors

// `troupe dlq replay`: one pass over the letters to plan, and one to write.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <tuple>
#include <utility>

#include "command/dlq/readers.hpp"
#include "command/dlq/replay_writer.hpp"
#include "command/dlq/verbs.hpp"
#include "workers/signal_watch.hpp"

namespace troupe::dlq {
namespace {

// Each may need a topic, and headers can name any number.
constexpr std::size_t most_destinations = 100;

// The same in each letter of a record that fails again after a replay to its group.
auto record_of(const letter& dead) {
  return std::tuple{dead.group, dead.source.topic, dead.source.partition, dead.source.offset};
}

class replayer {
 public:
  replayer(const request& asked, console& out, std::stop_token stop)
      : asked_{asked}, options_{asked.replay}, out_{out}, stop_{std::move(stop)}, box_{asked} {}

  void run() {
    plan();
    if (outcome_.shipments.empty() || stop_.stop_requested()) return;
    if (options_.rules.to_source) {
      name_other_groups(asked_, outcome_, out_);
    } else {
      await_groups(asked_, outcome_, box_, out_, stop_);
    }
    if (!options_.dry_run && !stop_.stop_requested()) write();
  }

  [[nodiscard]] const report& outcome() const { return outcome_; }

  /// How to go on after a replay that did not get to its end.
  [[nodiscard]] std::string_view way_to_resume() const {
    return options_.again && has_begun_ ? "run the same command without --again to replay the rest"
                                        : "run the same command to replay the rest";
  }
  [[nodiscard]] bool has_begun() const { return has_begun_; }

 private:
  // How often each record has been replayed, for those that came back.
  auto count_returns() {
    std::map<decltype(record_of({})), int> returns;
    const auto note = [&](const letter& each) {
      if (each.replays == 0 || !each.source.offset) return;
      int& most = returns[record_of(each)];
      most = std::max(most, each.replays);
    };
    if (options_.again) box_.scan(note, nullptr, stop_);
    return returns;
  }

  void plan() {
    const ledger replayed = box_.read_ledger();
    const auto returns = count_returns();
    const auto is_superseded = [&](const letter& each) {
      const auto found = returns.find(record_of(each));
      return found != returns.end() && each.replays < found->second;
    };
    const auto consider = [&](const letter& each) {
      const bool is_repeat = replayed.has(each.place);
      if (is_repeat && (!options_.again || is_superseded(each))) return void(++outcome_.replayed_before);
      const auto way = route(each, options_.rules, box_.topics());
      if (const auto* blocked = std::get_if<obstacle>(&way)) return outcome_.hold(each.place, blocked->reason);

      shipment& load = outcome_.shipments[std::get<destination>(way)];
      if (outcome_.shipments.size() > most_destinations) {
        throw usage_error{
            fmt::format("the letters are for more than {} topics and groups; take fewer at a time, "
                        "with --group or --offsets",
                        most_destinations)};
      }
      ++load.planned;
      load.group_assumed |= !each.group;
      load.foreign |= each.writer != dialect::troupe;
      load.last_partition = std::max(load.last_partition, each.source.partition.value_or(0));
      chosen_.set(each.place);
      if (is_repeat) repeats_.set(each.place);
    };
    box_.scan(consider, &out_, stop_);
  }

  void write() {
    replay_writer post{asked_, box_, outcome_, std::move(repeats_), out_, stop_};
    has_begun_ = true;
    out_.progress("replaying", 0, outcome_.total(&shipment::planned));
    const auto send = [&](letter each) {
      if (!chosen_.contains(each.place)) return;
      const auto target = std::get<destination>(route(each, options_.rules, box_.topics()));
      post.carry(std::move(each), target);
    };
    box_.scan(send, nullptr, stop_);
    post.flush();
  }

  const request& asked_;
  const replay_options& options_;
  console& out_;
  std::stop_token stop_;
  dead_letter_topic box_;
  report outcome_;
  position_set chosen_;
  position_set repeats_;  // Those of them that were replayed before.
  bool has_begun_ = false;
};

}  // namespace

int replay(const request& asked, console& out) {
  std::stop_source interrupt;
  replayer job{asked, out, interrupt.get_token()};
  const workers::signal_watch watch{[&] { interrupt.request_stop(); }};
  std::string trouble;
  try {
    job.run();
    const report& done = job.outcome();
    if (job.has_begun() ? done.total(&shipment::written) < done.total(&shipment::planned)
                        : interrupt.stop_requested()) {
      trouble = interrupt.stop_requested() ? "interrupted" : "letters were deleted from the topic meanwhile";
    }
  } catch (const kafka::writer_replaced&) {
    trouble = fmt::format("another replay of {} has started, or a transaction outlasted --timeout", asked.topic);
  } catch (const usage_error&) {
    throw;
  } catch (const std::runtime_error& error) {
    trouble = error.what();
  }

  out.clear_progress();
  if (asked.json) {
    print_json(job.outcome(), asked.replay.dry_run, trouble.empty());
  } else if (trouble.empty() || job.has_begun()) {
    print_text(job.outcome(), asked.replay.dry_run);
  }
  std::fflush(stdout);
  if (!trouble.empty()) out.note(job.has_begun() ? fmt::format("{}; {}", trouble, job.way_to_resume()) : trouble);
  return trouble.empty() && job.outcome().held.empty() ? 0 : 1;
}

}  // namespace troupe::dlq

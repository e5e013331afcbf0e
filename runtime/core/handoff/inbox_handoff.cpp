#include "core/handoff/inbox_handoff.hpp"

#include <absl/container/flat_hash_map.h>

#include <stdexcept>

#include "core/attempt/identity.hpp"
#include "core/attempt/record_context.hpp"
#include "core/handoff/blocked_lanes.hpp"

namespace troupe::core {
namespace {

using namespace std::chrono_literals;

constexpr auto wait_after_conflict = 10ms;
constexpr auto wait_for_claim = 250ms;

struct connected_instance final : detail::instance {
  explicit connected_instance(std::unique_ptr<detail::instance> own) : handler{std::move(own)} {}

  void start(const topic_partition* served) override { handler->start(served); }
  void stop() override { handler->stop(); }

  std::unique_ptr<inbox_store> store;
  std::unique_ptr<detail::instance> handler;
};

// These three are for a `catch` block.
attempt conflict() { return {verdict::split, aftermath::goes_on, current_failure(), wait_after_conflict}; }
attempt outage() { return {verdict::unavailable, aftermath::goes_on, current_failure()}; }

store_fault diagnose(const inbox_store* store) {
  try {
    return store != nullptr ? store->diagnose(std::current_exception()) : store_fault::unavailable;
  } catch (...) {
    return store_fault::none;
  }
}

}  // namespace

detail::instance_factory with_inbox(detail::instance_factory handlers) {
  return [build = std::move(handlers)] { return std::make_unique<connected_instance>(build()); };
}

class inbox_handoff::session final : public detail::claims {
 public:
  session(inbox_handoff& work, connected_instance& actor, const std::stop_token& stop)
      : work_{work}, actor_{actor}, stop_{stop}, context_{*work.environment_, stop} {}

  // A success is only as good as the commit, so that is when its watch ends.
  attempt run() {
    attempt whole = transact();
    attempt share = whole;
    if (share.what == verdict::reject && work_.size() > 1) share.what = verdict::split;
    watch_.end(share);
    for (; !awaiting_commit_.empty(); awaiting_commit_.pop_back()) awaiting_commit_.back().end(share);
    return whole;
  }

  attempt transact() {
    try {
      const wall_time began = work_.environment_->plan->clock();
      begin();
      claim_was_slow_ = work_.environment_->plan->clock() - began > work_.route_.options().deadline / 4;
      while (!call_handler()) {
      }
      // After a deadline the handler actor no longer takes these results, and might dead-letter what was committed.
      if (stop_.stop_requested()) return give_up({verdict::not_run}, false);
      blame_.reset();
      committing_ = true;
      actor_.store->commit();
      return {verdict::done, crash_.actor, crash_.why};
    } catch (...) {
      const store_fault fault = diagnose(actor_.store.get());
      if (fault == store_fault::conflict) return give_up(conflict(), false);
      if (fault == store_fault::none && blame_) return give_up(std::move(*blame_), true);
      if (fault == store_fault::none && committing_) return give_up(judge_exception(rules(), false), false);
      return give_up(outage(), true);
    }
  }

  std::optional<std::size_t> claim() override {
    for (; next_ < work_.size(); ++next_) {
      current_ = next_;
      if (std::optional<attempt> known = result_without_call()) {
        note(std::move(*known));
        continue;
      }
      context_.begin(*work_.data_[current_], work_.results_[current_].number);
      context_.use_inbox(*actor_.store, ids_[current_]);
      work_.in_handler_ = !claim_was_slow_;
      watch_ = context_.watch();
      return next_++;
    }
    return std::nullopt;
  }

  void settle(const outcome* answer) override {
    end_call();
    // Not even a success is kept then: see `run`. A store may make what it keeps durable at once.
    attempt result =
        context_.conclude(stop_.stop_requested() ? attempt{verdict::not_run} : judge_answer(answer, false));
    if (result.what != verdict::done) return take_back(std::move(result));
    std::vector<output> outputs;
    for (const packed_output& each : result.made.outputs) outputs.push_back(each.unpack());
    actor_.store->keep(ids_[current_], outputs.empty() ? "" : pack(place(), outputs));
    claims_[ids_[current_]] = {inbox_claim::kind::duplicate};
    if (work_.route_.options().observer) awaiting_commit_.push_back(std::exchange(watch_, {}));
    if (outputs.empty()) return;
    result.made.outbox_id = ids_[current_];
    note(std::move(result));
  }

 private:
  [[nodiscard]] const errors& rules() const { return work_.route_.options().on_error; }
  [[nodiscard]] coordinates place() const {
    return coordinates_of(work_.records_[current_], work_.environment_->topic_id);
  }

  void begin() {
    const troupe::inbox& inbox = work_.route_.options().inbox;
    std::vector<std::string> distinct;
    for (const record& each : work_.records_) {
      std::string& id = ids_.emplace_back();
      try {
        id = id_of(each, work_.environment_->topic_id, inbox.options);
        if (claims_.try_emplace(id).second) distinct.push_back(id);
      } catch (...) {
        without_id_[ids_.size() - 1] = current_failure();
      }
    }
    if (!actor_.store) actor_.store = inbox.open(work_.route_.scope);
    if (!actor_.store) throw std::logic_error{"inbox::open returned null; let it throw instead"};
    std::vector<inbox_claim> answers = actor_.store->claim(distinct);
    if (answers.size() != distinct.size()) throw std::logic_error{"inbox_store::claim must answer for every id"};
    for (std::size_t index = 0; index < distinct.size(); ++index) claims_[distinct[index]] = std::move(answers[index]);
  }

  // Returns whether every record has its result.
  bool call_handler() {
    try {
      dynamic_cast<detail::single_instance&>(*actor_.handler).invoke(work_.records_, *this, context_);
      return true;
    } catch (...) {
      end_call();
      const store_fault fault = diagnose(actor_.store.get());
      if (fault == store_fault::unavailable || blame_) throw;
      ends_early_ = fault == store_fault::conflict;  // Others are waiting for this transaction's locks.
      take_back(context_.conclude(ends_early_ ? conflict() : judge_exception(rules(), stop_.stop_requested())));
      return false;
    }
  }

  void end_call() {
    if (!stop_.stop_requested()) work_.in_handler_ = false;
  }

  // If its work cannot be undone alone, the record has failed the whole transaction.
  void take_back(attempt result) {
    watch_.end(result);
    blame_ = result;
    actor_.store->undo();
    blame_.reset();
    if (result.actor != aftermath::goes_on) crash_ = result;
    ends_early_ = ends_early_ || work_.ends_with(result);
    note(std::move(result));
  }

  std::optional<attempt> result_without_call() {
    ends_early_ = ends_early_ || stop_.stop_requested() || context_.cost() >= work_.output_allowance_;
    if (ends_early_ || blocked_.blocks(*work_.data_[current_])) return attempt{verdict::not_run};
    if (const auto found = without_id_.find(current_); found != without_id_.end()) {
      return attempt{verdict::reject, aftermath::goes_on, found->second};
    }
    inbox_claim& known = claims_.at(ids_[current_]);
    if (known.what == inbox_claim::kind::granted) return std::nullopt;
    if (known.what == inbox_claim::kind::duplicate) return duplicate(known);
    return attempt{
        verdict::split, aftermath::goes_on, {"troupe::inbox", "its id is claimed elsewhere"}, wait_for_claim};
  }

  attempt duplicate(inbox_claim& known) const {
    attempt result;
    result.made.duplicate = true;
    if (known.outbox.empty()) return result;
    try {
      const outbox stored = unpack_outbox(known.outbox);
      if (is_left_to(stored.origin)) return result;
      for (const output& each : stored.outputs) result.made.outputs.emplace_back(each);
      result.made.outbox_id = ids_[current_];
      known.outbox.clear();
      return result;
    } catch (const std::runtime_error&) {
      return outage();
    }
  }

  // The record that made the outputs comes again until Kafka has them. A producer's repeat of it would double them and
  // break their order, so it stands in only if that record's topic is gone. A copy may not know its topic's id.
  [[nodiscard]] bool is_left_to(const coordinates& origin) const {
    const coordinates own = place();
    if (origin.source.topic != own.source.topic) return true;
    const bool is_gone = origin.topic_id != own.topic_id && origin.topic_id != 0 && own.topic_id != 0;
    return !is_gone && (origin.source != own.source || origin.offset != own.offset);
  }

  void note(attempt result) {
    blocked_.note(*work_.data_[current_], &result);
    work_.results_[current_].result = std::make_unique<attempt>(std::move(result));
  }

  attempt give_up(attempt whole, bool disconnect) {
    try {
      if (actor_.store) actor_.store->rollback();
    } catch (...) {
      disconnect = true;
    }
    if (disconnect) actor_.store.reset();
    if (crash_.actor != aftermath::goes_on) whole.actor = crash_.actor;
    return whole;
  }

  inbox_handoff& work_;
  connected_instance& actor_;
  const std::stop_token& stop_;
  record_context context_;
  attempt_watch watch_;
  std::vector<attempt_watch> awaiting_commit_;
  std::vector<std::string> ids_;
  absl::flat_hash_map<std::size_t, failure> without_id_;
  absl::flat_hash_map<std::string, inbox_claim> claims_;
  blocked_lanes blocked_;
  std::size_t next_ = 0;
  std::size_t current_ = 0;
  std::optional<attempt> blame_;  // While a failed record's work is being undone.
  attempt crash_;
  bool claim_was_slow_ = false;  // So a missed deadline is the store's fault, and not the handler's.
  bool ends_early_ = false;
  bool committing_ = false;
};

attempt inbox_handoff::run(detail::instance& actor, const std::stop_token& stop) {
  if (stop.stop_requested() || advance_cursor(size()) > 0) return {verdict::not_run};
  return session{*this, dynamic_cast<connected_instance&>(actor), stop}.run();
}

// A commit that outlasts the deadline may have succeeded, so its records must come back, and not become dead letters.
std::vector<record_result> inbox_handoff::results_at_end(attempt last) {
  if (last.why.type == overdue_type && !in_handler_) {
    last = {verdict::unavailable, last.actor, {overdue_type, "the inbox's store did not answer in time"}};
  }
  return batch_handoff::results_at_end(std::move(last));
}

}  // namespace troupe::core

#include "core/attempt/record_context.hpp"

#include <fmt/core.h>

#include <troupe/settings.hpp>

#include "core/attempt/identity.hpp"
#include "core/attempt/outputs.hpp"
#include "core/formats/trace_context.hpp"

void troupe::context::forward(std::string_view topic) {
  output copy{std::string{topic}, bytes_or_null(record().key()), bytes_or_null(record().value()), record().headers()};
  if (!trace().traceparent.empty()) core::drop_trace(copy);
  add_output(std::move(copy));
}

namespace troupe::core {

attempt record_context::conclude(core::attempt result) {
  effects made = std::exchange(made_, {});
  if (state_.touched()) {
    if (state_.unread()) result = {verdict::not_run};
    made.writes = state_.take(result.what == verdict::done);
    for (const auto& [key, value] : made.writes) cost_ += std::ssize(key) + (value ? std::ssize(*value) : 0);
  }
  if (result.what == verdict::done) {
    result.made = std::move(made);
  } else if (!made.outputs.empty()) {
    packer_ = {};  // Or later outputs would keep these in memory, and no budget counts them.
  }
  return result;
}

bool record_context::take_sole_effect(sole_effect& into) {
  if (made_.outputs.size() + made_.items.size() > 1 || state_.touched()) return false;
  const auto take_from = [&](auto& list) {
    if (list.empty()) return;
    into = std::move(list.back());
    list.pop_back();
  };
  take_from(made_.outputs);
  take_from(made_.items);
  return true;
}

void record_context::log(log_level level, std::string_view text) const {
  environment_.plan->log({.level = level,
                          .text = fmt::format("{}: {}", to_string(*data_->source, data_->offset), text),
                          .about = record_tag{*data_->source, data_->offset, trace().traceparent}});
}

trace_context record_context::trace() const {
  return environment_.route.options().observer ? watched_trace_ : trace_of(record_);
}

state& record_context::state() {
  if (!environment_.state) throw settings_error{{"this route has no state; set its route_options::state"}};
  if (environment_.route.entity) throw settings_error{{"an entity has no context::state; use self.state()"}};
  state_.enter(record_);
  return state_;
}

inbox_store& record_context::inbox() {
  if (inbox_ == nullptr) throw settings_error{{"this route has no inbox; set its route_options::inbox"}};
  return *inbox_;
}

bool record_context::comes_too_late() const {
  if (!sealed_) return false;
  log(log_level::error, "an output came after its completion was finished, and is not written; emit before finish()");
  return true;
}

void record_context::add_output(output made) {
  if (comes_too_late()) return;
  if (environment_.route.options().stamp_outputs) {
    stamp(made, environment_.route.scope,
          inbox_ != nullptr ? std::string{id_} : to_id(coordinates_of(record_, environment_.topic_id)),
          made_.outputs.size());
  }
  check_output(made, environment_.plan->tuning.largest_output);
  carry_trace(trace(), made, environment_.plan->tuning.largest_output);
  packed_output packed = packer_.pack(made);
  if (!made.key || made.timestamp) {
    if (const auto why = refusal_in(environment_.plan->foresee(packed), made.topic)) throw invalid_output{*why};
  }
  cost_ += cost_of(packed);
  made_.outputs.push_back(std::move(packed));
}

void record_context::add_item(const detail::sink_spec& sink, std::shared_ptr<const void> item, std::size_t size) {
  if (comes_too_late()) return;
  if (inbox_ != nullptr) {
    throw invalid_output{
        "a route with an inbox cannot send to a sink, since a crash after its commit would lose the item; write in the "
        "inbox's transaction, or emit"};
  }
  const sink_plan* planned = environment_.plan->find_sink(&sink);
  if (planned == nullptr) throw invalid_output{"cannot send to a sink of another consumer"};
  constexpr std::size_t bookkeeping = 128;
  const auto cost = static_cast<std::uint32_t>(size + bookkeeping);
  cost_ += cost;
  made_.items.push_back({std::move(item), static_cast<std::uint32_t>(planned - environment_.plan->sinks.data()), cost});
}

}  // namespace troupe::core

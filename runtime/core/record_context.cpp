#include "core/record_context.hpp"

#include <fmt/core.h>

#include "core/outputs.hpp"

namespace troupe::core {

attempt record_context::conclude(core::attempt result) {
  effects made = std::exchange(made_, {});
  if (result.what == verdict::done) result.made = std::move(made);
  return result;
}

void record_context::log(log_level level, std::string_view text) const {
  plan_.log(level, fmt::format("{}: {}", to_string(*data_->source, data_->offset), text));
}

bool record_context::comes_too_late() const {
  if (!sealed_) return false;
  log(log_level::error, "an output came after its completion was finished, and is not written; emit before finish()");
  return true;
}

void record_context::add_output(output made) {
  if (comes_too_late()) return;
  check_output(made, plan_.tuning.largest_output);
  cost_ += cost_of(made);
  made_.outputs.push_back(std::move(made));
}

void record_context::add_item(const detail::sink_spec& sink, std::shared_ptr<const void> item, std::size_t size) {
  if (comes_too_late()) return;
  if (plan_.find_sink(&sink) == nullptr) throw invalid_output{"cannot send to a sink of another consumer"};
  size += static_cast<std::size_t>(cost_of(*data_).bytes);
  cost_ += static_cast<std::int64_t>(size);
  made_.items.push_back({&sink, std::move(item), size});
}

}  // namespace troupe::core

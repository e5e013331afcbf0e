#include "demo/audit.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>
#include <utility>

namespace demo {
namespace {

using troupe::kafka::stored_record;

constexpr std::string_view tag_name = "demo-index";

std::string header_of(const stored_record& record, std::string_view name) {
  const auto found = std::ranges::find(record.headers, name, &troupe::header::name);
  return found == record.headers.end() ? "" : found->value.value_or("");
}

}  // namespace

troupe::header audit::tag(std::size_t index) { return {std::string{tag_name}, std::to_string(index)}; }

std::optional<std::size_t> audit::source_of(const stored_record& output) const {
  const std::string text = header_of(output, tag_name);
  std::size_t index = input_.size();
  std::from_chars(text.data(), text.data() + text.size(), index);
  if (index >= input_.size() || input_[index].key != output.key) return std::nullopt;
  return index;
}

void audit::count_output(std::size_t index, std::size_t& first_outputs) {
  if (++fates_[index].outputs == 1) ++first_outputs;
  while (progress_.oldest_open < fates_.size() && fates_[progress_.oldest_open].outputs > 0) ++progress_.oldest_open;
}

void audit::add_invoice(const stored_record& invoice) {
  const auto index = source_of(invoice);
  if (!index) return;
  const std::scoped_lock lock{mutex_};
  if (invoice.key && !fates_[*index].invoice) {
    std::size_t& latest = latest_of_key_[*invoice.key];
    if (latest > *index) ++out_of_order_;
    latest = std::max(latest, *index);
  }
  fates_[*index].invoice = invoice.value;
  count_output(*index, progress_.invoices);
}

void audit::add_dead_letter(const stored_record& letter) {
  const auto index = source_of(letter);
  if (!index || letter.value != input_[*index].text) return;
  const std::scoped_lock lock{mutex_};
  fates_[*index].reason = header_of(letter, "kafka_dlt-exception-message");
  count_output(*index, progress_.dead_letters);
}

void audit::add_archived(std::string invoice) {
  const std::scoped_lock lock{mutex_};
  archived_.insert(std::move(invoice));
}

progress audit::so_far() const {
  const std::scoped_lock lock{mutex_};
  return progress_;
}

totals audit::sum_up(std::size_t produced) const {
  const std::scoped_lock lock{mutex_};
  totals sum{.produced = produced, .out_of_order = out_of_order_};
  for (std::size_t index = 0; index < produced; ++index) {
    const fate& each = fates_.at(index);
    if (each.outputs > 1) sum.repeated += each.outputs - 1;
    if (each.invoice && archived_.contains(*each.invoice)) {
      ++sum.finished;
    } else if (!each.invoice && each.reason) {
      ++sum.dead_lettered;
      reason_count& alike = sum.reasons[*each.reason];
      if (++alike.records == 1) alike.first_line = input_[index].number;
    } else {
      ++sum.lost;
    }
  }
  return sum;
}

}  // namespace demo

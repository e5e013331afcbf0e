#include "command/status/field.hpp"

#include <absl/strings/str_replace.h>

#include <nlohmann/json.hpp>
#include <utility>

#include "command/common/text.hpp"
#include "core/base/utf8.hpp"

namespace troupe::status {
namespace {

constexpr std::size_t longest_text = 2'000;

}  // namespace

field field::operator[](const char* name) const {
  return field{exists() && value_->contains(name) ? &value_->at(name) : nullptr};
}

std::vector<field> field::elements() const {
  std::vector<field> all;
  if (!exists() || !value_->is_array()) return all;
  for (const nlohmann::json& each : *value_) all.emplace_back(&each);
  return all;
}

bool field::exists() const { return value_ != nullptr && !value_->is_null(); }

bool field::is_true() const { return exists() && value_->is_boolean() && value_->get<bool>(); }

std::optional<std::int64_t> field::count() const {
  if (!exists() || !value_->is_number_unsigned() || !std::in_range<std::int64_t>(value_->get<std::uint64_t>())) {
    return std::nullopt;
  }
  return value_->get<std::int64_t>();
}

double field::number() const { return exists() && value_->is_number() ? value_->get<double>() : 0; }

std::string field::text() const {
  if (!exists() || !value_->is_string()) return {};
  const auto& whole = value_->get_ref<const std::string&>();
  const std::string_view kept = core::shortened(whole, longest_text);
  // A consumer has escaped its texts once, so their backslashes are not doubled.
  return absl::StrReplaceAll(command::escaped(kept), {{"\\\\", "\\"}}) + (kept.size() < whole.size() ? "..." : "");
}

}  // namespace troupe::status

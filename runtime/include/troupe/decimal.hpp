// Exact decimal numbers, for money.
#pragma once

#include <algorithm>
#include <charconv>
#include <compare>
#include <concepts>
#include <cstdint>
#include <optional>
#include <ostream>
#include <stdexcept>
#include <string>
#include <string_view>

namespace troupe {
namespace detail {

/// A number of any length, as `digits` times ten to the `exponent`. Equal numbers have equal members.
struct numeral {
  bool negative = false;
  std::string digits;  ///< Without zeros at either end, so empty for 0.
  std::int64_t exponent = 0;

  bool operator==(const numeral&) const = default;

  /// How many digits stand before the point; negative below 0.1.
  [[nodiscard]] std::int64_t whole_digits() const { return std::ssize(digits) + exponent; }

  /// Nothing if it has a fraction or is out of range.
  template <std::integral Integer>
  [[nodiscard]] std::optional<Integer> as() const {
    if (digits.empty()) return Integer{};
    if (exponent < 0 || whole_digits() > 20) return std::nullopt;
    const std::string text = (negative ? "-" : "") + digits + std::string(static_cast<std::size_t>(exponent), '0');
    Integer value{};
    if (std::from_chars(text.data(), text.data() + text.size(), value).ec != std::errc{}) return std::nullopt;
    return value;
  }
};

/// Reads `-12.50` or `1e+3`, and nothing else. `places` gets how many digits it has after the point, written out.
inline std::optional<numeral> read_numeral(std::string_view text, std::int64_t* places = nullptr) {
  const auto take = [&](std::string_view any_of) {
    const bool found = !text.empty() && any_of.find(text.front()) != std::string_view::npos;
    text.remove_prefix(found ? 1 : 0);
    return found;
  };
  bool valid = true;
  const auto take_digits = [&] {
    const std::string_view run = text.substr(0, text.find_first_not_of("0123456789"));
    text.remove_prefix(run.size());
    valid = valid && !run.empty();
    return run;
  };
  const auto take_sign = [&] { return !take("+") && take("-"); };

  numeral read;
  read.negative = take_sign();
  read.digits = take_digits();
  if (take(".")) {
    const std::string_view fraction = take_digits();
    read.digits += fraction;
    read.exponent = -std::ssize(fraction);
  }
  if (take("eE")) {
    const bool down = take_sign();
    constexpr std::int64_t beyond_any_text = std::int64_t{1} << 48;
    std::int64_t power = 0;
    for (const char digit : take_digits()) power = std::min(power * 10 + (digit - '0'), beyond_any_text);
    read.exponent += down ? -power : power;
  }
  if (!valid || !text.empty()) return std::nullopt;
  if (places != nullptr) *places = std::max<std::int64_t>(-read.exponent, 0);
  read.digits.erase(0, read.digits.find_first_not_of('0'));
  for (; read.digits.ends_with('0'); read.digits.pop_back()) ++read.exponent;
  return read.digits.empty() ? numeral{} : read;
}

/// Why a number is no `decimal`.
class bad_decimal : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

}  // namespace detail

/// A number of up to 38 digits that is never rounded. For arithmetic, take its `units`. No error quotes the number.
class decimal {
 public:
  /// The most digits, before and after the point together.
  static constexpr int most_digits = 38;

  /// Zero.
  decimal() = default;

  /// Reads text such as `-12.50` or `1e3`. Throws `std::invalid_argument` for anything else, or too many digits.
  explicit decimal(std::string_view text) {
    auto read = detail::read_numeral(text, &places_);
    if (!read) throw detail::bad_decimal{"a decimal must be written as -1234.50 is, with no spaces, commas or units"};
    value_ = std::move(*read);
    const std::int64_t room = most_digits - std::max<std::int64_t>(value_.whole_digits(), 0);
    if (std::max<std::int64_t>(-value_.exponent, 0) > room) {
      throw detail::bad_decimal{"a decimal holds at most 38 digits; send fewer"};
    }
    places_ = std::min(places_, room);
  }

  /// The reverse of `units`: `from_units(1250, 2)` is 12.50.
  [[nodiscard]] static decimal from_units(std::int64_t units, int places) {
    return decimal{std::to_string(units) + 'e' + std::to_string(-std::int64_t{places})};
  }

  /// In minor units: `units(2)` of 12.5 is 1250. Throws `std::range_error` if that has a fraction or exceeds 64 bits.
  [[nodiscard]] std::int64_t units(int places) const {
    detail::numeral scaled = value_;
    scaled.exponent += places;
    if (const auto whole = scaled.as<std::int64_t>()) return *whole;
    const std::string count = std::to_string(places);
    throw std::range_error{scaled.exponent < 0 ? "the amount has more than " + count + " decimals; send it rounded"
                                               : "the amount exceeds 64 bits at " + count + " decimals; send less"};
  }

  /// Every digit, with the decimals that it was given and no exponent.
  [[nodiscard]] std::string to_string() const {
    const auto places = static_cast<std::size_t>(places_);
    std::string text = value_.digits + std::string(static_cast<std::size_t>(value_.exponent + places_), '0');
    if (text.size() <= places) text = std::string(places + 1 - text.size(), '0') + text;
    if (places > 0) text.insert(text.size() - places, 1, '.');
    return value_.negative ? '-' + text : text;
  }

  /// By value, so 12.5 equals 12.50.
  friend bool operator==(const decimal& left, const decimal& right) { return left.value_ == right.value_; }

  /// By value.
  friend std::weak_ordering operator<=>(const decimal& left, const decimal& right) {
    if (left.sign() != right.sign()) return left.sign() <=> right.sign();
    const detail::numeral& first = (left.value_.negative ? right : left).value_;
    const detail::numeral& second = (left.value_.negative ? left : right).value_;
    if (first.whole_digits() != second.whole_digits()) return first.whole_digits() <=> second.whole_digits();
    return first.digits <=> second.digits;
  }

  /// Writes `to_string()`.
  friend std::ostream& operator<<(std::ostream& out, const decimal& number) { return out << number.to_string(); }

 private:
  [[nodiscard]] int sign() const { return value_.negative ? -1 : static_cast<int>(!value_.digits.empty()); }

  detail::numeral value_;
  std::int64_t places_ = 0;
};

}  // namespace troupe

// A partition's progress as a commit's metadata.
#include <absl/strings/escaping.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <limits>
#include <optional>
#include <utility>

#include "core/base/checksum.hpp"
#include "core/offsets/parking_sections.hpp"
#include "core/offsets/progress.hpp"

namespace troupe::core {
namespace {

constexpr std::string_view family = "troupe/";
constexpr std::string_view version = "troupe/1";
constexpr std::size_t longest_metadata = 4'095;

// Run lengths are Elias gamma codes: as many zeros as the number has digits after its first, then its digits.
std::size_t digits(std::int64_t number) { return std::bit_width(static_cast<std::uint64_t>(number)); }
std::size_t code_size(std::int64_t number) { return 2 * digits(number) - 1; }

class code_writer {
 public:
  [[nodiscard]] std::size_t size() const { return bits_; }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }

  void put(std::int64_t number) {
    for (std::size_t zeros = 1; zeros < digits(number); ++zeros) put_bit(0);
    for (std::size_t place = digits(number); place-- > 0;) put_bit(static_cast<std::uint64_t>(number) >> place & 1U);
  }

 private:
  void put_bit(std::uint64_t bit) {
    if (bits_ % 8 == 0) bytes_.push_back('\0');
    bytes_.back() = static_cast<char>(static_cast<unsigned char>(bytes_.back()) | bit << (7 - bits_++ % 8));
  }

  std::string bytes_;
  std::size_t bits_ = 0;
};

class code_reader {
 public:
  explicit code_reader(std::string_view bytes) : bytes_{bytes} {}

  // Nothing at the end, or in place of a number that is cut off or too large.
  std::optional<std::int64_t> take() {
    std::size_t zeros = 0;
    for (; left() > 0 && bit() == 0; ++next_) ++zeros;
    if (left() <= zeros || zeros > 62) return std::nullopt;
    std::int64_t number = 0;
    for (std::size_t digit = 0; digit <= zeros; ++digit, ++next_) number = number * 2 + bit();
    return number;
  }

 private:
  [[nodiscard]] std::size_t left() const { return bytes_.size() * 8 - next_; }
  [[nodiscard]] unsigned bit() const { return static_cast<unsigned char>(bytes_[next_ / 8]) >> (7 - next_ % 8) & 1U; }

  std::string_view bytes_;
  std::size_t next_ = 0;
};

std::string sealed(std::string_view body) { return fmt::format("{} crc={:08x}", body, checksum(body)); }

std::optional<std::vector<offset_range>> ranges_in(const std::string& text, std::int64_t base) {
  std::string bytes;
  if (!absl::WebSafeBase64Unescape(text, &bytes)) return std::nullopt;
  std::vector<offset_range> ranges;
  code_reader codes{bytes};
  for (std::int64_t end = base; const auto unfinished = codes.take();) {
    const auto finished = codes.take();
    const std::int64_t room = std::numeric_limits<std::int64_t>::max() - end;
    if (!finished || *finished > room - *unfinished) return std::nullopt;
    ranges.push_back({end + *unfinished, end + *unfinished + *finished});
    end = ranges.back().end;
  }
  return ranges;
}

std::string ranges_section(std::string_view tag, const progress& state, std::size_t room) {
  if (state.finished.empty() || room <= tag.size()) return {};
  const std::size_t bits = std::min(metadata_bits, (room - tag.size()) / 4 * 24);
  code_writer codes;
  std::int64_t end = state.next;
  for (const offset_range& range : state.finished) {
    if (codes.size() + code_size(range.begin - end) + code_size(range.end - range.begin) > bits) break;
    codes.put(range.begin - end);
    codes.put(range.end - range.begin);
    end = range.end;
  }
  return fmt::format("{}{}", tag, absl::WebSafeBase64Escape(codes.bytes()));
}

// Those of parked lanes' first records, and the oldest `others`.
std::string waits_section(const progress& state, std::size_t others) {
  std::vector<record_wait> chosen;
  for (const record_wait& each : state.waits) {
    const bool is_parked = state.parked && std::ranges::count(state.parked->lanes, each.offset, &parked_lane::from) > 0;
    if (!is_parked && others == 0) continue;
    others -= is_parked ? 0 : 1;
    chosen.push_back(each);
  }
  return write_waits(chosen, state.next);
}

std::string waits_within(const progress& state, std::size_t room) {
  for (std::size_t others = std::min(state.waits.size(), room / 4);; others = others * 7 / 8) {
    if (std::string text = waits_section(state, others); text.size() <= room || others == 0) return text;
  }
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): once.
std::string to_metadata(const progress& state) {
  const std::string head = fmt::format("{} base={}", version, state.next);
  const std::string rest = (state.parked ? write_parking(*state.parked, state.next) : "") +
                           write_hold(state.held_until) + write_marks(state.marks) + write_log_id(state.log) +
                           write_state_id(state.state_id);
  if (state.finished.empty() && state.waits.empty() && rest.empty()) return {};
  const std::size_t fixed = sealed(head + rest).size();
  const std::size_t least = fixed + waits_section(state, 0).size();
  if (least > longest_metadata && state.parked) {
    progress unparked = state;
    unparked.parked.reset();
    return to_metadata(unparked);
  }
  const std::string ranges =
      ranges_section(state.parked ? " passed=" : " done=", state.passed(), longest_metadata - least);
  return sealed(head + ranges + waits_within(state, longest_metadata - fixed - ranges.size()) + rest);
}

parsed_progress from_metadata(std::int64_t offset, std::string_view metadata) {
  const auto ignored = [&](std::string why) { return parsed_progress{{offset}, std::move(why)}; };
  if (metadata.empty()) return {{offset}};
  if (!metadata.starts_with(family)) return ignored("was not written by Troupe");
  if (metadata.substr(0, metadata.find(' ')) != version) return ignored("has a format that this Troupe does not know");
  if (sealed(metadata.substr(0, metadata.rfind(' '))) != metadata) return ignored("is damaged");

  metadata_sections sections;
  const std::vector<std::string> words = absl::StrSplit(std::string{metadata}, ' ');
  for (const std::string& word : words) sections.insert(absl::StrSplit(word, absl::MaxSplits('=', 1)));
  if (sections["base"] != std::to_string(offset)) return ignored("belongs to another offset");
  progress state{offset};
  if (!read_marks(sections, state.marks) || !read_log_id(sections, state.log) ||
      !read_state_id(sections, state.state_id) || !read_parking(sections, offset, state.parked) ||
      !read_waits(sections, offset, state.waits) || !read_hold(sections, state.held_until)) {
    return ignored("is damaged");
  }
  auto ranges = state.parked ? ranges_in(sections["passed"], state.parked->next) : ranges_in(sections["done"], offset);
  if (!ranges) return ignored("is damaged");
  (state.parked ? state.parked->passed : state.finished) = std::move(*ranges);
  if (state.parked) state.parked->end_lanes_at(state.end());  // The newest ranges may have been left out.
  return {std::move(state)};
}

}  // namespace troupe::core

#include "demo/display.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

namespace demo {
namespace {

using namespace std::chrono_literals;
using clock = std::chrono::steady_clock;

constexpr std::string_view erase_line = "\r\x1b[K";

}  // namespace

display::display() : terminal_{::isatty(STDOUT_FILENO) == 1} {}

display::~display() { erase_progress(); }

void display::erase_progress() const {
  if (terminal_) std::fwrite(erase_line.data(), 1, erase_line.size(), stdout);
  std::fflush(stdout);
}

void display::event(std::string_view text) { print(text, "\n"); }

void display::show_progress(std::string_view text) {
  if (!terminal_ && clock::now() < last_progress_ + 1s) return;
  last_progress_ = clock::now();
  print(fmt::format("  {}", text), terminal_ ? "" : "\n");
}

void display::print(std::string_view text, std::string_view exit_request) const {
  const std::chrono::duration<double> elapsed = clock::now() - start_;
  fmt::print("{}{:5.1f} s  {}{}", terminal_ ? erase_line : "", elapsed.count(), text, exit_request);
  std::fflush(stdout);
}

void print_totals(const totals& sum) {
  const auto row = [](std::string_view name, std::size_t count) { fmt::print("{:<14}{:>8}\n", name, count); };
  fmt::print("\nRead back from the output topics and the archives:\n");
  row("produced", sum.produced);
  row("finished", sum.finished);
  row("dead-lettered", sum.dead_lettered);
  row("lost", sum.lost);
  row("repeated", sum.repeated);
  row("out of order", sum.out_of_order);

  if (!sum.reasons.empty()) fmt::print("\nWhy records were dead-lettered:\n");
  for (const auto& [reason, alike] : sum.reasons) {
    fmt::print("{:>8}  {:?}, first in line {}\n", alike.records, reason, alike.first_line);
  }
  if (sum.finished == 0 && sum.dead_lettered > 0) {
    fmt::print("\nThe sample bills lines such as {}\n", R"({"id": "o-1", "customer": "ada", "amount": 12.50})");
  }
  std::fflush(stdout);
}

}  // namespace demo

#include "place.hpp"

#include <fmt/format.h>
#include <openssl/sha.h>
#include <sys/file.h>

#include <array>
#include <cerrno>
#include <string>

namespace troupe::rocksdb {
namespace {

constexpr std::size_t longest_name = 200;

bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-' || c == '_';
}

}  // namespace

std::filesystem::path group_directory(const std::filesystem::path& root, std::string_view group) {
  std::string name;
  for (const char c : group) {
    const bool plain = is_plain(c) || (c == '.' && !name.empty());
    name += plain ? std::string{c} : fmt::format("%{:02X}", static_cast<unsigned char>(c));
  }
  if (name.empty() || name.size() > longest_name) {
    std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
    SHA256(reinterpret_cast<const unsigned char*>(group.data()), group.size(), digest.data());
    name = fmt::format("{}+{:02x}", name.substr(0, longest_name / 2), fmt::join(digest, ""));
  }
  return root / "v1" / name;
}

place::place(const std::filesystem::path& group) {
  std::filesystem::create_directories(group);
  for (int number = 0;; ++number) {
    path_ = group / std::to_string(number);
    const std::filesystem::path file = group / fmt::format("{}.lock", number);
    lock_.reset(std::fopen(file.c_str(), "ae"));
    if (lock_ && flock(fileno(lock_.get()), LOCK_EX | LOCK_NB) == 0) return;
    const std::error_code error{errno, std::generic_category()};
    if (error != std::errc::operation_would_block) throw std::filesystem::filesystem_error{"cannot lock", file, error};
  }
}

}  // namespace troupe::rocksdb

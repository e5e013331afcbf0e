// Where a database lives on disk.
#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <string_view>

namespace troupe::rocksdb {

/// `root/v1/GROUP`. Any group id gives one name of its own, which is neither hidden nor too long.
[[nodiscard]] std::filesystem::path group_directory(const std::filesystem::path& root, std::string_view group);

/// The first numbered directory of a group that no other process uses. So members can share a root, and one that is
/// frozen holds nobody up. It is free again when this object or its process ends.
class place {
 public:
  /// Creates what is missing. Throws `std::filesystem::filesystem_error`.
  explicit place(const std::filesystem::path& group);

  /// The directory, which may not exist yet.
  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> lock_{nullptr, std::fclose};
};

}  // namespace troupe::rocksdb

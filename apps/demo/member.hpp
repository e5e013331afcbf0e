// One member of the demo's consumer group: an `orders` process.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <filesystem>
#include <ios>
#include <optional>
#include <string>
#include <vector>

namespace demo {

/// What a member last said about itself, and whether it still runs.
struct member_status {
  std::size_t partitions = 0;        ///< How many it owns.
  std::uint64_t restarts = 0;        ///< How many of its actors have crashed and been replaced.
  std::optional<int> exit_status{};  ///< Set once it has ended; 128 plus the number of a signal that ended it.
};

/// Owns the process, which never outlives this object or the thread that made it.
class member {
 public:
  /// Starts `command`, whose first word is the path of `orders`. Its files are `files` with an extension added.
  member(std::vector<std::string> command, std::filesystem::path files);
  member(const member&) = delete;
  member& operator=(const member&) = delete;
  member(member&&) = delete;
  member& operator=(member&&) = delete;
  /// Kills it, if it still runs.
  ~member();

  /// Sends SIGTERM the first time, and returns at once.
  void ask_to_stop();
  /// Whether `ask_to_stop` was called.
  [[nodiscard]] bool was_asked_to_stop() const { return asked_to_stop_; }

  /// Takes in what the process has reported since the last call. Never blocks.
  const member_status& refresh();
  /// The result of the last `refresh`.
  [[nodiscard]] const member_status& status() const { return status_; }

  /// The address of its status page, once it has logged that.
  [[nodiscard]] std::optional<std::string> status_page() const;

  /// The file that gets its log.
  [[nodiscard]] std::filesystem::path log() const { return file(".log"); }
  /// The file that gets its invoices.
  [[nodiscard]] std::filesystem::path archive() const { return file(".jsonl"); }

 private:
  [[nodiscard]] std::filesystem::path file(const char* extension) const { return files_.string() + extension; }

  std::filesystem::path files_;
  pid_t process_ = 0;
  std::streamoff reports_read_ = 0;
  member_status status_;
  bool asked_to_stop_ = false;
};

}  // namespace demo

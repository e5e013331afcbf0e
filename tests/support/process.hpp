// Programs that tests start.
#pragma once

#include <sys/types.h>

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

namespace troupe::test {

/// A child process. It is killed with this object, or with the test.
class process {
 public:
  /// Its stdout and stderr go to `output_file`.
  process(const std::vector<std::string>& command, std::filesystem::path output_file);
  process(const process&) = delete;
  process& operator=(const process&) = delete;
  process(process&&) = delete;
  process& operator=(process&&) = delete;
  ~process();

  void signal(int number) const;
  [[nodiscard]] bool running();
  /// Its exit status, or 128 plus the signal that ended it.
  int wait();
  /// What it has printed so far.
  [[nodiscard]] std::string printed() const;
  /// The most memory that it has had resident. It must be running.
  [[nodiscard]] std::size_t peak_rss_bytes() const;

 private:
  void reap(int options);

  std::filesystem::path output_file_;
  pid_t id_;
  std::optional<int> status_;
};

/// Runs a command to its end and returns what it printed. Throws if it fails.
std::string run(const std::vector<std::string>& command, const std::filesystem::path& scratch_directory);

/// Likewise for one of Kafka's own tools, such as `AclCommand`, on the tests' cluster.
std::string run_kafka_tool(const std::string& tool, std::vector<std::string> arguments,
                           const std::filesystem::path& scratch_directory);

}  // namespace troupe::test

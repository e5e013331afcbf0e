#include "support/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "support/kafka_address.hpp"
#include "support/paths.hpp"

namespace troupe::test {
namespace {

pid_t start(std::vector<std::string> command, const std::filesystem::path& output_file) {
  std::vector<char*> arguments;
  for (std::string& each : command) arguments.push_back(each.data());
  arguments.push_back(nullptr);
  const pid_t id = fork();
  if (id < 0) throw std::runtime_error{"cannot start " + command.front()};
  if (id > 0) return id;
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(creat(output_file.c_str(), 0600), STDOUT_FILENO);
  dup2(STDOUT_FILENO, STDERR_FILENO);
  execvp(arguments.front(), arguments.data());
  _exit(127);
}

std::string contents(const std::filesystem::path& file) {
  std::ostringstream text;
  text << std::ifstream{file}.rdbuf();
  return text.str();
}

}  // namespace

process::process(const std::vector<std::string>& command, std::filesystem::path output_file)
    : output_file_{std::move(output_file)}, id_{start(command, output_file_)} {}

process::~process() {
  signal(SIGKILL);
  wait();
  if (std::uncaught_exceptions() > 0) fmt::print(stderr, "{}:\n{}\n", output_file_.filename().string(), printed());
}

void process::signal(int number) const {
  if (!status_) kill(id_, number);
}

bool process::running() {
  reap(WNOHANG);
  return !status_;
}

int process::wait() {
  while (!status_) reap(0);
  return *status_;
}

void process::reap(int options) {
  int status = 0;
  if (status_ || waitpid(id_, &status, options) != id_) return;
  status_ = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

std::string process::printed() const { return contents(output_file_); }

std::size_t process::peak_rss_bytes() const {
  const std::string status = contents(fmt::format("/proc/{}/status", id_));
  return std::stoul(status.substr(status.find("VmHWM:") + 6)) * 1'024;
}

std::string run(const std::vector<std::string>& command, const std::filesystem::path& scratch_directory) {
  process child{command, scratch_directory / "command.out"};
  if (const int status = child.wait(); status != 0) {
    throw std::runtime_error{fmt::format("{} ended with {}", fmt::join(command, " "), status)};
  }
  return child.printed();
}

std::string run_kafka_tool(const std::string& tool, std::vector<std::string> arguments,
                           const std::filesystem::path& scratch_directory) {
  arguments.insert(arguments.begin(), {source_dir() / "tests/kafka/kafka", "run", "org.apache.kafka.tools." + tool,
                                       "--bootstrap-server", kafka_bootstrap()});
  return run(arguments, scratch_directory);
}

}  // namespace troupe::test

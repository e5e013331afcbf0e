#include "demo/member.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string_view>
#include <system_error>
#include <utility>

namespace demo {
namespace {

/// This process's environment, less Troupe's settings: those are meant for the user's own consumers. The token
/// stays, so that the status page's controls can be tried.
std::vector<char*> neutral_environment() {
  std::vector<char*> kept;
  for (char** each = environ; *each != nullptr; ++each) {
    const std::string_view variable{*each};
    if (!variable.starts_with("TROUPE_") || variable.starts_with("TROUPE_HTTP_TOKEN=")) kept.push_back(*each);
  }
  kept.push_back(nullptr);
  return kept;
}

bool redirect(int stream, const std::filesystem::path& file) {
  return ::dup2(::open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), stream) == stream;
}

pid_t start(std::vector<std::string>& command, const std::filesystem::path& out, const std::filesystem::path& log) {
  std::vector<char*> arguments;
  for (std::string& word : command) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  const auto environment = neutral_environment();

  const pid_t child = ::fork();
  if (child < 0) throw std::system_error{errno, std::generic_category(), "cannot start " + command.front()};
  if (child > 0) return child;
  // Other threads may have held locks, so only system calls are safe from here. A process group of its own keeps the
  // terminal's Ctrl-C for the demo.
  if (::prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && ::setpgid(0, 0) == 0 && redirect(STDOUT_FILENO, out) &&
      redirect(STDERR_FILENO, log)) {
    ::execve(arguments.front(), arguments.data(), environment.data());
  }
  ::_exit(127);
}

}  // namespace

member::member(std::vector<std::string> command, std::filesystem::path files) : files_{std::move(files)} {
  command.insert(command.end(), {"--http", "0", "--status", "--archive", archive().string()});
  process_ = start(command, file(".status"), log());
}

member::~member() {
  if (status_.exit_status) return;
  ::kill(process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
}

void member::ask_to_stop() {
  if (!std::exchange(asked_to_stop_, true) && !status_.exit_status) ::kill(process_, SIGTERM);
}

const member_status& member::refresh() {
  int how = 0;
  if (!status_.exit_status && ::waitpid(process_, &how, WNOHANG) == process_) {
    status_.exit_status = WIFEXITED(how) ? WEXITSTATUS(how) : 128 + WTERMSIG(how);
  }

  std::ifstream reports{file(".status")};
  reports.seekg(reports_read_);
  // A last line with no line break is still being written.
  for (std::string line; std::getline(reports, line).good(); reports_read_ = reports.tellg()) {
    const auto report = nlohmann::json::parse(line);
    status_.partitions = report.at("partitions");
    status_.restarts = report.at("restarts");
  }
  if (status_.exit_status) status_.partitions = 0;
  return status_;
}

std::optional<std::string> member::status_page() const {
  constexpr std::string_view lead = "the status page is at ";
  std::ifstream lines{log()};
  for (std::string line; std::getline(lines, line).good();) {
    const auto found = line.find(lead);
    if (found == std::string::npos) continue;
    line.erase(0, found + lead.size());
    return line.substr(0, line.find_first_of(" \""));  // A JSON log goes on after it.
  }
  return std::nullopt;
}

}  // namespace demo

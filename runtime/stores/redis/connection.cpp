#include "connection.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <system_error>
#include <vector>

namespace troupe::redis {

server_error::server_error(const address& server, std::string_view cause)
    : std::runtime_error{fmt::format("Redis at {}:{}: {}", server.host, server.port, cause)} {}

const redisReply& reply::at(std::size_t index) const {
  if (index >= raw_->elements) throw std::out_of_range{"an answer from Redis is shorter than its command allows"};
  return *raw_->element[index];
}

connection::connection(const address& server, std::chrono::milliseconds timeout) : server_{&server}, timeout_{timeout} {
  const timeval limit{.tv_sec = timeout.count() / 1'000, .tv_usec = timeout.count() % 1'000 * 1'000};
  context_.reset(redisConnectWithTimeout(server.host.c_str(), server.port, limit));
  if (!context_) throw std::bad_alloc{};
  if (context_->err != 0 || redisSetTimeout(context_.get(), limit) != REDIS_OK ||
      redisEnableKeepAlive(context_.get()) != REDIS_OK) {
    throw server_error{server, context_->errstr};
  }
  if (fcntl(context_->fd, F_SETFD, FD_CLOEXEC) != 0) fail_with_errno();
  if (server.password) log_in();
  if (server.database != 0) call(std::array<std::string_view, 2>{"SELECT", std::to_string(server.database)});
}

reply connection::call(std::span<const std::string_view> words) {
  reply answer = exchange(words);
  if (answer.whole().type == REDIS_REPLY_ERROR) throw server_error{*server_, text_of(answer.whole())};
  return answer;
}

bool connection::is_open() const noexcept {
  pollfd news{.fd = context_->fd, .events = POLLIN, .revents = 0};
  return poll(&news, 1, 0) == 0;
}

reply connection::exchange(std::span<const std::string_view> words) {
  std::vector<const char*> starts;
  std::vector<std::size_t> sizes;
  for (const std::string_view word : words) {
    starts.push_back(word.empty() ? "" : word.data());
    sizes.push_back(word.size());
  }
  char* command = nullptr;
  const auto size = redisFormatCommandArgv(&command, static_cast<int>(words.size()), starts.data(), sizes.data());
  const std::unique_ptr<char, void (*)(char*)> owner{command, redisFreeCommand};
  if (size < 0) throw std::bad_alloc{};
  send_all({command, static_cast<std::size_t>(size)});

  void* answer = nullptr;
  if (redisGetReply(context_.get(), &answer) == REDIS_OK) return reply{answer};
  if (context_->err == REDIS_ERR_IO) fail_with_errno();
  throw server_error{*server_, context_->errstr};
}

// hiredis would write without MSG_NOSIGNAL, so a server that hangs up would end the process with SIGPIPE.
void connection::send_all(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t sent = send(context_->fd, bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) fail_with_errno();
    if (sent > 0) bytes.remove_prefix(static_cast<std::size_t>(sent));
  }
}

void connection::log_in() {
  std::vector<std::string_view> words{"AUTH"};
  if (!server_->user.empty()) words.emplace_back(server_->user);
  words.emplace_back(*server_->password);
  const reply answer = exchange(words);
  if (answer.whole().type != REDIS_REPLY_ERROR) return;
  // Only the error's code is given: the rest may quote the command.
  const std::string_view error = text_of(answer.whole());
  throw server_error{*server_, fmt::format("the login was refused ({}); check the URL's user and password",
                                           error.substr(0, error.find(' ')))};
}

void connection::fail_with_errno() const {
  const int code = errno;
  throw server_error{*server_, code == EAGAIN ? fmt::format("no answer within {} ms", timeout_.count())
                                              : std::generic_category().message(code)};
}

}  // namespace troupe::redis

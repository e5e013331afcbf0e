#include "observe/http/http_server.hpp"

#include <fmt/core.h>
#include <microhttpd.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <list>
#include <stdexcept>
#include <system_error>
#include <tuple>

#include "observe/http/slow_answers.hpp"
#include "workers/owned.hpp"

namespace troupe::observe {
namespace {

using workers::owned;

constexpr std::size_t most_connections = 128;
constexpr std::size_t memory_of_a_connection = 32 << 10;  // Half of it takes the request.
constexpr unsigned idle_seconds = 10;

owned<addrinfo, freeaddrinfo> resolve(const std::string& host, std::uint16_t port) {
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  const int error = getaddrinfo(host.c_str(), std::to_string(port).c_str(), &hints, &found);
  if (error != 0) throw std::runtime_error{gai_strerror(error)};
  return owned<addrinfo, freeaddrinfo>{found};
}

std::string client_of(MHD_Connection* connection) {
  std::array<char, NI_MAXHOST> text{};
  getnameinfo(MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr,
              sizeof(sockaddr_in6), text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

http_request request_on(MHD_Connection* connection, const char* method, const char* path) {
  const char* authorization = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");
  http_request request{method, path, {}, authorization != nullptr ? authorization : "", client_of(connection)};
  const auto add = [](void* into, MHD_ValueKind /*kind*/, const char* name, std::size_t name_size, const char* value,
                      std::size_t value_size) {
    static_cast<http_request*>(into)->query.emplace(std::string_view{name, name_size},
                                                    std::string_view{value, value_size});
    return MHD_YES;
  };
  MHD_get_connection_values_n(connection, MHD_GET_ARGUMENT_KIND, add, &request);
  return request;
}

bool has_body(MHD_Connection* connection) {
  const char* length = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Length");
  return (length != nullptr && std::string_view{length} != "0") ||
         MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Transfer-Encoding") != nullptr;
}

MHD_Result send(MHD_Connection* connection, const http_response& answer) {
  using hold = std::shared_ptr<const std::string>;
  auto kept = std::make_unique<hold>(answer.body);
  const owned<MHD_Response, MHD_destroy_response> response{MHD_create_response_from_buffer_with_free_callback_cls(
      answer.body->size(), const_cast<char*>(answer.body->data()), [](void* done) { delete static_cast<hold*>(done); },
      kept.get())};
  if (!response) return MHD_NO;
  std::ignore = kept.release();
  MHD_add_response_header(response.get(), "Content-Type", answer.type.c_str());
  for (const auto& [name, value] : answer.headers) MHD_add_response_header(response.get(), name.c_str(), value.c_str());
  return MHD_queue_response(connection, answer.status, response.get());
}

}  // namespace

class http_server::engine {
 public:
  engine(const addrinfo& address, handler answer) : answer_{std::move(answer)} {
    const unsigned flags = MHD_USE_EPOLL_INTERNAL_THREAD | MHD_ALLOW_SUSPEND_RESUME |
                           (address.ai_family == AF_INET6 ? MHD_USE_DUAL_STACK : 0);
    // Connections that were just closed to make room still count towards the library's own limit.
    daemon_.reset(MHD_start_daemon(flags, 0, nullptr, nullptr, on_request, this,       //
                                   MHD_OPTION_SOCK_ADDR, address.ai_addr,              //
                                   MHD_OPTION_NOTIFY_CONNECTION, on_connection, this,  //
                                   MHD_OPTION_CONNECTION_LIMIT, static_cast<unsigned>(2 * most_connections),
                                   MHD_OPTION_CONNECTION_MEMORY_LIMIT, memory_of_a_connection,  //
                                   MHD_OPTION_CONNECTION_TIMEOUT, idle_seconds,                 //
                                   MHD_OPTION_END));
    if (!daemon_) throw std::runtime_error{std::generic_category().message(errno)};
  }

  engine(const engine&) = delete;
  engine& operator=(const engine&) = delete;
  engine(engine&&) = delete;
  engine& operator=(engine&&) = delete;
  ~engine() { slow_.close(); }

  [[nodiscard]] std::uint16_t port() const {
    return MHD_get_daemon_info(daemon_.get(), MHD_DAEMON_INFO_BIND_PORT)->port;
  }

 private:
  // An answer to the first call, which has only the headers, closes the connection. The last call's keeps it.
  static MHD_Result on_request(void* self, MHD_Connection* connection, const char* path, const char* method,
                               const char* /*version*/, const char* /*data*/, std::size_t* /*size*/, void** seen) {
    try {
      if (has_body(connection)) {
        return send(connection, http_response::line(MHD_HTTP_CONTENT_TOO_LARGE,
                                                    "a request takes no body; put its parameters in the query string"));
      }
      if (std::exchange(*seen, self) == nullptr) return MHD_YES;
      engine& own = *static_cast<engine*>(self);
      std::optional<http_response> answer = own.slow_.take(connection);
      if (!answer) answer = own.answer_(request_on(connection, method, path));
      if (answer->later) answer = own.slow_.begin(connection, std::move(*answer));
      return answer ? send(connection, *answer) : MHD_YES;
    } catch (const std::exception&) {
      return MHD_NO;  // It closes the connection. No exception may pass through the library.
    }
  }

  // A client that sends a byte now and then is never idle, so only this keeps such clients from filling every place.
  static void on_connection(void* self, MHD_Connection* connection, void** /*context*/,
                            MHD_ConnectionNotificationCode change) noexcept {
    std::list<MHD_Connection*>& open = static_cast<engine*>(self)->oldest_first_;
    if (change == MHD_CONNECTION_NOTIFY_CLOSED) {
      open.remove(connection);
      std::ignore = static_cast<engine*>(self)->slow_.take(connection);
      return;
    }
    open.push_back(connection);
    if (open.size() <= most_connections) return;
    shutdown(MHD_get_connection_info(open.front(), MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd, SHUT_RDWR);
    open.pop_front();
  }

  handler answer_;
  slow_answers slow_;
  std::list<MHD_Connection*> oldest_first_;
  owned<MHD_Daemon, MHD_stop_daemon> daemon_;
};

http_server::http_server(const std::string& host, std::uint16_t port, handler answer)
    : engine_{std::make_unique<engine>(*resolve(host, port), std::move(answer))},
      url_{fmt::format("http://{}:{}/", host.find(':') == std::string::npos ? host : '[' + host + ']',
                       engine_->port())} {}

http_server::~http_server() = default;

}  // namespace troupe::observe

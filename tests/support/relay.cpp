#include "support/relay.hpp"

#include <arpa/inet.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <memory>
#include <system_error>
#include <troupe/detail/pinned.hpp>

#include "core/formats/java_numbers.hpp"
#include "support/kafka_address.hpp"
#include "support/scene.hpp"

namespace troupe::test {
namespace {

constexpr int listener_distance = 4;
constexpr int poll_ms = 50;

struct descriptor : detail::pinned {
  explicit descriptor(int open = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)) : number{open} {}
  ~descriptor() override { close(number); }

  int number;
};

// Calls `bind` or `connect`.
bool reach(decltype(&::connect) call, const descriptor& own, int distance) {
  const std::string listener = local_listener(distance);
  const auto port = static_cast<std::uint16_t>(std::stoi(listener.substr(listener.find(':') + 1)));
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  return call(own.number, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

// Empty once the other side has closed.
std::string receive(int from, std::size_t size, int flags) {
  std::string bytes(size, '\0');
  bytes.resize(static_cast<std::size_t>(std::max<ssize_t>(0, recv(from, bytes.data(), size, flags))));
  return bytes;
}

}  // namespace

relay::relay() {
  std::shared_ptr<descriptor> listener;
  // The broker advertises one port, so a test that runs beside this one may have it for now.
  const auto take_port = [&] {
    listener = std::make_shared<descriptor>();
    const int on = 1;
    setsockopt(listener->number, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    return reach(::bind, *listener, listener_distance + 1) && listen(listener->number, SOMAXCONN) == 0;
  };
  if (!eventually(take_port)) throw std::system_error{errno, std::generic_category(), "the relay cannot listen"};
  acceptor_ = std::jthread{[this, listener](const std::stop_token& stop) {
    for (pollfd waiting{listener->number, POLLIN, 0}; !stop.stop_requested();) {
      if (poll(&waiting, 1, poll_ms) <= 0) continue;
      links_.emplace_back([this, client = accept4(listener->number, nullptr, nullptr, SOCK_CLOEXEC)](
                              const std::stop_token& end) { carry(client, end); });
    }
  }};
}

std::string relay::bootstrap() { return local_listener(listener_distance + 1); }

// A request is its size, its API key and the rest.
void relay::carry(int client, const std::stop_token& stop) {
  const descriptor near{client};
  const descriptor far;
  if (!reach(::connect, far, listener_distance)) return;
  bool mute = false;
  for (std::array ends{pollfd{near.number, POLLIN, 0}, pollfd{far.number, POLLIN, 0}};
       !stop.stop_requested() && !cut_;) {
    if (poll(ends.data(), ends.size(), poll_ms) <= 0) continue;
    const bool is_request = ends[0].revents != 0;
    std::string bytes = is_request ? receive(near.number, 4, MSG_WAITALL) : receive(far.number, 1U << 16U, 0);
    if (bytes.empty()) return;
    if (is_request) {
      bytes += receive(near.number, static_cast<std::size_t>(core::read_number(bytes).value_or(0)), MSG_WAITALL);
      auto key = static_cast<std::int16_t>(core::read_number(bytes.substr(4, 2)).value_or(0));
      mute = doomed_key_.compare_exchange_strong(key, none) || mute;
    }
    if (is_request || !mute) send(is_request ? far.number : near.number, bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
}

}  // namespace troupe::test

#include "observe/http/slow_answers.hpp"

#include <microhttpd.h>

namespace troupe::observe {
namespace {

constexpr std::size_t most_slow_answers = 16;

http_response stopping() { return http_response::line(MHD_HTTP_SERVICE_UNAVAILABLE, "this member is stopping"); }

}  // namespace

std::optional<http_response> slow_answers::begin(MHD_Connection* connection, http_response deferred) {
  const std::lock_guard lock{room_->mutex};
  if (room_->is_closed) return stopping();
  if (!thread_) thread_.emplace("troupe-queries");
  if (thread_->backlog() >= most_slow_answers) {
    return http_response::line(MHD_HTTP_TOO_MANY_REQUESTS, "too many queries wait; try again later");
  }
  thread_->post([room = room_, connection, deferred = std::move(deferred)] {
    if (const std::lock_guard held{room->mutex}; room->is_closed) return;
    http_response answer = deferred.later();
    answer.headers.insert(answer.headers.end(), deferred.headers.begin(), deferred.headers.end());
    const std::lock_guard held{room->mutex};
    if (room->is_closed) return;
    room->answers[connection] = std::move(answer);
    MHD_resume_connection(connection);
  });
  room_->answers[connection];
  MHD_suspend_connection(connection);
  return std::nullopt;
}

std::optional<http_response> slow_answers::take(MHD_Connection* connection) {
  const std::lock_guard lock{room_->mutex};
  auto found = room_->answers.extract(connection);
  return found ? std::move(found.mapped()) : std::nullopt;
}

void slow_answers::close() {
  const std::lock_guard lock{room_->mutex};
  room_->is_closed = true;
  for (auto& [connection, answer] : room_->answers) {
    if (answer) continue;
    answer = stopping();
    MHD_resume_connection(connection);
  }
}

}  // namespace troupe::observe

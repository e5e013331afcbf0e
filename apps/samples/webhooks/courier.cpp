#include "samples/webhooks/courier.hpp"

#include <utility>

namespace webhooks {
namespace {

// How soon a request notices that Troupe has asked it to stop.
constexpr int longest_poll_ms = 50;

}  // namespace

courier::courier(endpoint to) : to_{std::move(to)} {
  if (!multi_) throw std::bad_alloc{};
  thread_ = std::jthread{[this](const std::stop_token& stop) { run(stop); }};
}

void courier::handle(const troupe::record& /*event*/, troupe::completion pending) {
  delivery next{to_, std::move(pending)};
  const std::lock_guard lock{mutex_};
  queued_.push_back(std::move(next));
  curl_multi_wakeup(multi_.get());
}

void courier::run(const std::stop_token& stop) {
  transfers active;
  for (bool last_round = false; !last_round;) {
    curl_multi_poll(multi_.get(), nullptr, 0, longest_poll_ms, nullptr);
    last_round = stop.stop_requested();
    start_queued(active);
    finish_ended(active);
    // After a stop request, a dropped completion costs no attempt.
    std::erase_if(active, [&](const auto& entry) {
      const bool cancelled = last_round || entry.second.unwanted();
      if (cancelled) curl_multi_remove_handle(multi_.get(), entry.first);
      return cancelled;
    });
  }
}

void courier::start_queued(transfers& active) {
  const std::lock_guard lock{mutex_};
  for (delivery& each : std::exchange(queued_, {})) {
    CURL* const request = each.request();
    if (curl_multi_add_handle(multi_.get(), request) == CURLM_OK) active.emplace(request, std::move(each));
  }
}

void courier::finish_ended(transfers& active) {
  int count = 0;
  curl_multi_perform(multi_.get(), &count);
  while (const CURLMsg* const ended = curl_multi_info_read(multi_.get(), &count)) {
    const auto entry = active.extract(ended->easy_handle);
    entry.mapped().finish(ended->data.result);
    curl_multi_remove_handle(multi_.get(), entry.key());
  }
}

}  // namespace webhooks

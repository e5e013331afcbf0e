#include "consumer/group_orders.hpp"

#include <fmt/core.h>

#include "kafka/steering/control_follower.hpp"

namespace troupe::runtime {
namespace {

constexpr std::chrono::seconds group_order_timeout{5};

core::group_order as_group_order(const detail::route_command& command, std::string by) {
  using given = detail::route_command::kind;
  using kind = core::group_order::kind;
  const kind what = command.what == given::limit   ? kind::limit
                    : command.what == given::pause ? kind::pause
                                                   : kind::resume;
  const auto now = std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now());
  return {what, command.topic, command.partition, command.rate, {}, std::move(by), now};
}

}  // namespace

std::function<void()> prepare_group_order(const core::consumer_plan& plan, const kafka::control_address& address,
                                          const std::optional<detail::route_command>& command,
                                          const std::string& client) {
  const std::vector<std::string>& topics = plan.routes.at(command ? plan.route_for(*command) : 0).spec->topics.names;
  std::optional<core::group_order> order;
  if (command) order = as_group_order(*command, fmt::format("{} via {}", client, kafka::member_name(address.consumer)));
  return [address, order, model = topics.empty() ? "" : topics.front()] {
    const std::atomic<bool> never_closing{false};
    kafka::provide_control_topic(address, model, never_closing);
    if (!order) return;
    kafka::control_topic topic{address};
    topic.post(core::to_record(*order));
    topic.flush(group_order_timeout);
  };
}

}  // namespace troupe::runtime

#include "simulation/stores.hpp"

#include "simulation/labels.hpp"

namespace troupe::seeded {

stores::stores(const surroundings& outside, machine& host, threads& pool, process_history& history, int seat)
    : outside_{outside}, machine_{host}, threads_{pool}, history_{history}, seat_{seat} {
  if (!world_.random.one_in(4)) disk_.partitions = outside.logs.disks[seat];
  if (!disk_.partitions.empty()) world_.saw(sight::stale_disk);
}

route_options stores::options_for(std::size_t route) {
  const route_shape& shape = world_.plan.routes[route];
  const testing::store_hook hook = [this, route](const std::string& name) { on_call(route, name); };
  route_options options = shape.options;
  if (shape.keeps == storage::changelog) options.state = disk_.backend(state_home::changelog, hook);
  if (shape.keeps == storage::store) options.state = outside_.logs.shared_store.backend(state_home::store, hook);
  if (shape.keeps == storage::inbox) options.inbox = outside_.logs.databases[route].inbox({}, hook);
  return options;
}

// The handler catches a store's failure, and goes on as if there were nothing stored. None of that may count.
void stores::keep(call_history& call, context& ctx) const {
  const route_shape& route = call.assignment.shape;
  const std::string number = std::to_string(call.number);
  try {
    if (route.keeps == storage::inbox) testing::fake_database::insert(ctx, number);
    if (!route.has_state()) return;
    if (const auto last = ctx.state().get(last_call_name)) call.follows = &outside_.audit.call(number_in(*last));
    call.read_odd = ctx.state().get(odd_name).has_value();
  } catch (const std::exception&) {
    call.assignment.was_set_back = true;
    if (!route.has_state()) return;
  }
  call.writes_odd = !call.read_odd;
  ctx.state().put(last_call_name, number);
  call.writes_odd ? ctx.state().put(odd_name, "") : ctx.state().erase(odd_name);
}

// `undo` runs in a `catch` block, where a fiber cannot wait; and a handler's calls take the handler's time.
void stores::on_call(std::size_t route, const std::string& name) {
  const bool takes_time = name != "get" && name != "keep" && name != "undo";
  if (takes_time && world_.random.one_in(2)) {
    threads_.sleep(world_.random.between(1ms, world_.strikes(fault::failed_store, 20) ? 1500ms : 5ms));
  }
  if (machine_.dead) throw testing::database_down{};
  if (name == "written" && world_.random.one_in(4)) outside_.logs.disks[seat_] = disk_.partitions;
  if (world_.strikes(fault::failed_store, takes_time ? 20 : 100)) fail(route, name);
  const route_shape& shape = world_.plan.routes[route];
  if (constexpr std::string_view open = "open "; name.starts_with(open) && shape.keeps == storage::store) {
    outside_.audit.store_opened({shape.topic, static_cast<std::int32_t>(number_in(name.substr(open.size())))},
                                history_);
  }
}

void stores::fail(std::size_t route, const std::string& name) {
  world_.trace("{}: the store of {} fails at {}", history_.name, world_.plan.routes[route].topic, name);
  for (assignment_history* each : history_.assignments) {
    if (each->log.route == route) each->was_set_back = true;
  }
  if (name != "committed" && world_.random.one_in(3)) throw testing::deadlock{};
  throw testing::database_down{};
}

}  // namespace troupe::seeded

#include <iostream>
#include <troupe/troupe.hpp>

int main(int argc, char** argv) {
  troupe::consumer app{troupe::settings::from_args(argc, argv)};  // -b BROKERS -G GROUP -F FILE -X key=value
  app.route("orders", [](const troupe::record& order) {
    std::cout << "shipping " << order.key() << ": " << order.value() << '\n' << std::flush;
  });
  return app.run();  // until SIGINT or SIGTERM; then drain, commit, leave the group
}

// What the user declared, before it is checked. Not part of the API.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <troupe/detail/entity_spec.hpp>
#include <troupe/detail/instance.hpp>
#include <troupe/options.hpp>
#include <utility>
#include <variant>
#include <vector>

namespace troupe {
class supervision_tree;
}

namespace troupe::detail {

/// A route's topics, in any of the ways to give them.
struct subscription {
  // NOLINTBEGIN(google-explicit-constructor): `route` takes each of these as it is.
  subscription(const char* topic) : names{topic} {}
  subscription(std::string_view topic) : names{std::string{topic}} {}
  subscription(std::string topic) : names{std::move(topic)} {}
  subscription(topics list) : names{std::move(list.names)} {}
  subscription(pattern match) : regex{std::move(match.regex)} {}
  // NOLINTEND(google-explicit-constructor)

  std::vector<std::string> names;
  std::optional<std::string> regex;
};

/// A declared route.
struct route_spec {
  subscription topics;
  instance_factory build;
  route_options options;
  bool needs_partition;  ///< The handler's only `on_start` takes a partition.
  call_kind kind;
};

/// A declared sink. Its address is its identity.
struct sink_spec {
  std::string name;
  instance_factory build;
  sink_options options;
};

/// One child of a supervisor.
using child_spec =
    std::variant<std::shared_ptr<const route_spec>, std::shared_ptr<const sink_spec>, std::shared_ptr<supervision_tree>,
                 std::shared_ptr<entity_spec>, std::shared_ptr<const table_spec>>;

/// A declared supervisor.
struct supervisor_spec {
  std::string name;
  supervision policy;
  std::vector<child_spec> children;
  bool sealed = false;  ///< The consumer has started, so nothing more can be declared.
};

struct tree_access;

}  // namespace troupe::detail

// Entities: durable actors with messages and timers. docs/guide/entities.md is the manual.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <troupe/detail/entity_adapter.hpp>
#include <troupe/troupe.hpp>
#include <typeinfo>
#include <utility>

namespace troupe {

TROUPE_JSON(entity_address, type, id)

/// A declared type of entity. Made by `supervision_tree::entity`, and cheap to copy.
template <class Entity, class... Messages>
class entity_ref {
 public:
  /// Makes each record of `source`, a topic's name or `topics{...}`, a message to the entity whose id is its key.
  /// `decode` makes one of the messages, a `std::variant` of them, or a `std::optional` that is empty to skip the
  /// record.
  template <class Decoder>
  entity_ref& from(detail::subscription source, Decoder decode) {
    return add(std::move(source), std::move(decode), detail::id_is_key{}, std::nullopt);
  }
  /// Likewise, with the options of the route that does this.
  template <class Decoder>
  entity_ref& from(detail::subscription source, Decoder decode, route_options options) {
    return add(std::move(source), std::move(decode), detail::id_is_key{}, std::move(options));
  }
  /// Likewise, to the id that `id_of` finds in the message: a member such as `&paid::order`, or a function. An id is
  /// a string or a whole number.
  template <class Decoder, class IdOf>
  entity_ref& from(detail::subscription source, Decoder decode, IdOf id_of) {
    return add(std::move(source), std::move(decode), std::move(id_of), std::nullopt);
  }
  /// Likewise, with both.
  template <class Decoder, class IdOf>
  entity_ref& from(detail::subscription source, Decoder decode, IdOf id_of, route_options options) {
    return add(std::move(source), std::move(decode), std::move(id_of), std::move(options));
  }

  /// Reads what is committed for an entity, whichever member has it. It waits for Kafka, and may take seconds. Throws
  /// `std::runtime_error` if it cannot tell, and what the codec throws.
  [[nodiscard]] auto query(std::string_view id) const {
    using state_type = typename Entity::state;
    query_result<std::string> found = spec_->query(id);
    return query_result<state_type>{found.state ? std::optional{codec<state_type>::decode(*found.state)} : std::nullopt,
                                    std::move(found.timers), std::move(found.may_be_stale)};
  }

 private:
  friend class supervision_tree;
  explicit entity_ref(std::shared_ptr<detail::entity_spec> spec) : spec_{std::move(spec)} {}

  template <class Decoder, class IdOf>
  entity_ref& add(detail::subscription source, [[maybe_unused]] Decoder decode, [[maybe_unused]] IdOf id_of,
                  [[maybe_unused]] std::optional<route_options> options) {
    constexpr bool fits = requires { requires detail::forwards<detail::decoded<Decoder>, IdOf, Messages...>; };
    static_assert(fits,
                  "from(topic, decoder, id) needs a decoder, such as troupe::json<T>(), that makes one of the messages "
                  "listed in entity<Entity, Messages...>, or a std::variant or std::optional of them; the id, if it is "
                  "given, is a member or a function of each such message that is a string or a whole number");
    if constexpr (fits) {
      spec_->add({std::move(source.names),
                  detail::forwarder<Entity, Decoder, IdOf>{std::move(decode), std::move(id_of)}, std::move(options)});
    }
    return *this;
  }

  std::shared_ptr<detail::entity_spec> spec_;
};

template <class Entity, class... Messages>
entity_ref<Entity, Messages...> supervision_tree::entity(std::string name, [[maybe_unused]] spawner<Entity> actors,
                                                         route_options options) {
  constexpr bool has_state = detail::has_state<Entity>;
  static_assert(has_state,
                "an entity needs `using state = T;` for a type T with a default value and a codec; after that struct, "
                "write TROUPE_JSON(T, its fields...)");
  detail::instance_factory build;
  if constexpr (has_state) {
    constexpr bool are_storable = sizeof...(Messages) > 0 && (detail::storable_message<Messages> && ...);
    constexpr bool are_received = (receives<Entity, Messages> && ...);
    static_assert(are_storable,
                  "entity<Entity, Messages...> lists at least one message, each with a name and a codec; after its "
                  "struct, write TROUPE_JSON(its name, its fields...)");
    static_assert(!are_storable || are_received,
                  "for each message that entity<Entity, Messages...> lists, Entity needs a public on(const Message&, "
                  "troupe::self<Entity>&) that returns troupe::outcome or void");
    if constexpr (are_storable && are_received) {
      build = detail::adapt<detail::entity_adapter<Entity, Messages...>>(std::move(actors));
    }
  }
  const auto spec =
      std::make_shared<detail::entity_spec>(std::move(name), typeid(Entity), std::move(build), std::move(options));
  spec->messages = {message_name<Messages>...};
  spec->message_types = {typeid(Messages)...};
  add(spec);
  return entity_ref<Entity, Messages...>{spec};
}

}  // namespace troupe

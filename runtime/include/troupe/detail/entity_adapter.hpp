// Calls an entity's `on`, and turns a source's records into messages. Not part of the API.
#pragma once

#include <array>
#include <concepts>
#include <exception>
#include <functional>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <troupe/detail/handler_adapter.hpp>
#include <troupe/self.hpp>
#include <variant>

namespace troupe::detail {

template <class Entity>
concept has_state = std::default_initializable<typename Entity::state> && has_codec<typename Entity::state>;

/// One object of the user's class serves many ids, one after another.
template <class Entity, class... Messages>
class entity_adapter final : public hooked<single_instance, Entity> {
 public:
  using hooked<single_instance, Entity>::hooked;

  void invoke(std::span<const record> /*records*/, claims& results, context& ctx) override {
    const entity_receiver receive = [this](std::size_t index, std::string_view bytes, entity_call& call) {
      constexpr std::array calls{&entity_adapter::call_on<Messages>...};
      return (this->*calls.at(index))(bytes, call);
    };
    while (results.claim()) {
      const std::optional<outcome> answer = deliver(ctx, receive);
      results.settle(answer ? &*answer : nullptr);
    }
  }

 private:
  template <class Message>
  static Message decode_message(std::string_view bytes) {
    try {
      return codec<Message>::decode(bytes);
    } catch (...) {
      throw undecodable{std::current_exception()};
    }
  }

  template <class Message>
  std::optional<outcome> call_on(std::string_view bytes, entity_call& call) {
    self<Entity> itself{call};
    const auto message = decode_message<Message>(bytes);
    std::optional<outcome> answer;
    if constexpr (std::is_void_v<decltype(this->actor().on(message, itself))>) {
      this->actor().on(message, itself);
    } else {
      answer = this->actor().on(message, itself);
    }
    if (!answer || answer->what == outcome::kind::done) itself.save();
    return answer;
  }
};

/// Stands for a source's function from a message to an id.
struct id_is_key {};

template <class Id>
concept usable_id = std::convertible_to<Id, std::string_view> || std::integral<std::remove_cvref_t<Id>>;

/// Whether a source can forward what its decoder makes, which may be an optional or a variant of messages.
template <class Made, class IdOf, class... Messages>
inline constexpr bool forwards = (std::same_as<Made, Messages> || ...) && (std::same_as<IdOf, id_is_key> || requires {
                                   requires usable_id<std::invoke_result_t<IdOf&, const Made&>>;
                                 });
template <class Made, class IdOf, class... Messages>
inline constexpr bool forwards<std::optional<Made>, IdOf, Messages...> = forwards<Made, IdOf, Messages...>;
template <class... Made, class IdOf, class... Messages>
inline constexpr bool forwards<std::variant<Made...>, IdOf, Messages...> = (forwards<Made, IdOf, Messages...> && ...);

/// A source's handler.
template <class Entity, class Decoder, class IdOf>
class forwarder {
 public:
  forwarder(Decoder decode, IdOf id_of) : input_{std::move(decode)}, id_of_{std::move(id_of)} {}

  void operator()(const record& given, context& ctx) { pass_on(input_.read(given), ctx); }

 private:
  template <class Made>
  void pass_on(const Made& made, context& ctx) {
    if constexpr (is_a<Made, std::optional>) {
      if (made) pass_on(*made, ctx);
    } else if constexpr (is_a<Made, std::variant>) {
      std::visit([&](const auto& each) { this->pass_on(each, ctx); }, made);
    } else {
      detail::forward(ctx, typeid(Entity), id_in(made, ctx.record()), encode_message(made));
    }
  }

  template <class Message>
  std::string id_in([[maybe_unused]] const Message& message, [[maybe_unused]] const record& given) {
    if constexpr (std::same_as<IdOf, id_is_key>) {
      return std::string{given.key()};
    } else if constexpr (std::integral<std::remove_cvref_t<std::invoke_result_t<IdOf&, const Message&>>>) {
      return std::to_string(std::invoke(id_of_, message));
    } else {
      return std::string{std::invoke(id_of_, message)};
    }
  }

  as_values<Decoder, decoded<Decoder>> input_;
  IdOf id_of_;
};

}  // namespace troupe::detail

#include "address.hpp"

#include <absl/strings/str_replace.h>
#include <fmt/format.h>
#include <libpq-fe.h>

#include <memory>
#include <string_view>
#include <troupe/settings.hpp>

namespace troupe::postgres {
namespace {

// Of two values for one keyword, libpq takes the later. Without a client_encoding, the server would take UTF-8 for
// text in the database's own encoding. After a failover, the first host of several may be a standby.
constexpr std::string_view defaults =
    "fallback_application_name=troupe connect_timeout=10 keepalives_idle=10 keepalives_interval=5 keepalives_count=4 "
    "tcp_user_timeout=30000 client_encoding=UTF8 target_session_attrs=read-write";

// With a bare @ or / in a password, libpq takes a part of it for the host or the port, and quotes those in its errors.
bool has_stray_at_sign(std::string_view url) {
  if (!url.starts_with("postgresql://") && !url.starts_with("postgres://")) return false;
  url.remove_prefix(url.find("//") + 2);
  const auto last = url.rfind('@');
  return last != std::string_view::npos && url.find_first_of("@/") < last;
}

}  // namespace

std::string connection_string(const std::string& url) {
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> parsed{PQconninfoParse(url.c_str(), nullptr),
                                                                            &PQconninfoFree};
  if (!parsed || has_stray_at_sign(url)) {
    throw settings_error{
        {"the PostgreSQL URL is not valid; write postgresql://USER:PASSWORD@HOST:PORT/DATABASE, with "
         "%40 for @, %2F for / and %25 for % inside each part"}};
  }
  std::string text{defaults};
  for (const PQconninfoOption* option = parsed.get(); option->keyword != nullptr; ++option) {
    if (option->val == nullptr) continue;
    text += fmt::format(" {}='{}'", option->keyword, absl::StrReplaceAll(option->val, {{"\\", "\\\\"}, {"'", "\\'"}}));
  }
  return text;
}

}  // namespace troupe::postgres

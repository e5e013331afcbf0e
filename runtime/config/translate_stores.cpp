#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

#include "config/steps.hpp"

namespace troupe::config {
namespace {

enum class store_format : std::uint8_t { pem, jks, pkcs12 };

/// By content where the file can be read, since keytool writes PKCS#12 whatever the name. Otherwise by the declared
/// type or the extension.
store_format format_of(const std::string& path, const std::string& declared_type) {
  constexpr std::size_t sample = 65'536;
  std::string head(sample, '\0');
  std::error_code unreadable;
  std::ifstream file;
  if (std::filesystem::is_regular_file(path, unreadable)) file.open(path, std::ios::binary);
  head.resize(static_cast<std::size_t>(file.read(head.data(), sample).gcount()));

  if (head.starts_with("\xFE\xED\xFE\xED") || head.starts_with("\xCE\xCE\xCE\xCE")) return store_format::jks;
  if (!head.empty()) return absl::StrContains(head, "-----BEGIN") ? store_format::pem : store_format::pkcs12;
  const auto hint = absl::AsciiStrToLower(declared_type.empty() ? path : declared_type);
  if (hint.ends_with("pem") || hint.ends_with("crt")) return store_format::pem;
  return hint.ends_with("jks") || hint.ends_with("jceks") ? store_format::jks : store_format::pkcs12;
}

void translate_truststore(draft& all) {
  const auto store = all.find("ssl.ca.location");
  if (!store || store->value.empty()) return;
  const bool from_java = store->written_key == "ssl.truststore.location";
  const auto format = format_of(store->value, from_java ? all.text("ssl.truststore.type") : "");
  if (format == store_format::jks || (from_java && format == store_format::pkcs12)) {
    all.refuse(*store,
               "librdkafka cannot read a JKS or PKCS#12 trust store; convert it to PEM (keytool -list -rfc -keystore "
               "STORE > ca.pem) and set ssl.ca.location=ca.pem in its place");
  }
}

void translate_keystore(draft& all) {
  auto store = all.find("ssl.keystore.location");
  if (!store || store->value.empty()) return;
  const auto format = format_of(store->value, all.text("ssl.keystore.type"));
  if (format == store_format::jks) {
    all.refuse(*store,
               "librdkafka cannot read a JKS key store; convert it to PKCS#12 (keytool -importkeystore -srckeystore "
               "STORE -destkeystore client.p12 -deststoretype PKCS12) and set ssl.keystore.location=client.p12");
  } else if (format == store_format::pem) {  // One file with both the key and its chain.
    all.drop(store->key);
    for (const char* key : {"ssl.key.location", "ssl.certificate.location"}) {
      store->key = key;
      all.put(*store);
    }
  }
}

/// Java reads PEM that continuation lines have run together, but OpenSSL needs the line breaks back.
std::string with_line_breaks(const std::string& pem) {
  constexpr std::ptrdiff_t line_length = 64;
  std::string result;
  for (std::string part : std::vector<std::string>(absl::StrSplit(pem, "-----", absl::SkipWhitespace{}))) {
    if (part.starts_with("BEGIN ") || part.starts_with("END ")) {
      result += "-----" + part + "-----\n";
    } else {
      std::erase_if(part, [](char letter) { return absl::ascii_isspace(static_cast<unsigned char>(letter)); });
      result += absl::StrJoin(absl::StrSplit(part, absl::ByLength(line_length)), "\n") + "\n";
    }
  }
  return result;
}

}  // namespace

void translate_stores(draft& all) {
  translate_truststore(all);
  translate_keystore(all);
  for (const char* key : {"ssl.ca.pem", "ssl.certificate.pem", "ssl.key.pem"}) {
    const auto pem = all.find(key);
    if (!pem || absl::StrContains(pem->value, '\n')) continue;
    all.rewrite(key, with_line_breaks(pem->value));
    if (pem->secret) all.add_secret(all.text(key));
  }
}

}  // namespace troupe::config

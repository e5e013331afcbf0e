// What must hold for any records that are packed into a chunk. Only the builder writes the packed form, so the input
// is the records and not their bytes.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <troupe/record.hpp>
#include <utility>
#include <vector>

#include "core/formats/retry_copy.hpp"
#include "core/mailbox/chunk.hpp"
#include "fuzz/require.hpp"

namespace troupe::fuzz {

/// Checks that `packed` shows the keys, values and headers of `given`.
inline void check_chunk(const core::chunk& packed, const std::vector<output>& given) {
  require(packed.records.size() == given.size(), "a chunk has every record");
  for (std::size_t index = 0; index < given.size(); ++index) {
    const record read{packed.records[index]};
    const output& wanted = given[index];
    require(read.has_key() == wanted.key.has_value() && read.key() == wanted.key.value_or(""), "the key is kept");
    require(read.has_value() == wanted.value.has_value() && read.value() == wanted.value.value_or(""),
            "the value is kept");
    require(read.headers() == wanted.headers, "the headers are kept, in order, and null is not empty");

    for (const header& each : wanted.headers) {
      for (const std::string& name : {each.name, each.name + '\0'}) {
        const auto last = std::ranges::find(wanted.headers.rbegin(), wanted.headers.rend(), name, &header::name);
        require(read.header(name) == (last == wanted.headers.rend() ? std::nullopt : last->value),
                "a lookup finds the last header of exactly that name");
      }
    }
  }
}

/// A chunk with these records, each of time 0.
inline std::shared_ptr<const core::chunk> pack(const std::vector<output>& given) {
  core::chunk_builder builder;
  for (const output& each : given) {
    builder.add(0, 0, {}, each.key, each.value);
    for (const header& field : each.headers) builder.add_header(field.name, field.value);
  }
  return builder.finish(std::make_shared<const topic_partition>(), nullptr);
}

/// Makes a retry copy of `given` and opens it; then again, with the values of its own headers in place of Troupe's.
inline void check_retry_copy(const output& given) {
  const core::retry_info info{.source = {"in", 7}, .offset = 9, .attempt = 3, .due = timestamp{std::chrono::hours{1}}};
  output copy = given;
  core::add_retry_headers(copy, info, "group", {});
  const auto whole = pack({copy});
  const std::optional<core::retry_info> read = core::read_retry_info(whole->records[0]);
  require(read && read->source == info.source && read->offset == 9 && read->attempt == 3 && read->due == info.due,
          "a record's own headers cannot change its ticket");
  check_chunk({nullptr, {core::original_of(whole->records[0], *read)}, {}, {}}, {given});

  for (std::size_t index = 0; index < given.headers.size(); ++index) {
    copy.headers[copy.headers.size() - 1 - index].value = given.headers[index].value;
  }
  const std::optional<core::retry_info> damaged = core::read_retry_info(pack({copy})->records[0]);
  require(!damaged || (damaged->attempt >= 1 && damaged->due <= timestamp{core::longest_retry_wait}),
          "a damaged ticket cannot hold its partition for ever");
}

/// Packs `given`, then copies it into another chunk, as a mailbox does with records that wait.
inline void check_packing(const std::vector<output>& given) {
  auto packed = pack(given);
  check_chunk(*packed, given);

  core::chunk_builder builder;
  for (const core::record_data& each : packed->records) builder.add_copy(each);
  const auto source = std::exchange(packed, nullptr)->source;
  check_chunk(*builder.finish(source, nullptr), given);
  if (!given.empty()) check_retry_copy(given.front());
}

}  // namespace troupe::fuzz

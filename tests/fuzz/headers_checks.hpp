// What must hold for any records that are packed into a chunk. Only the builder writes the packed form, so the input
// is the records and not their bytes.
#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <troupe/record.hpp>
#include <vector>

#include "core/chunk.hpp"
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

/// Packs `given`, then copies it into another chunk, as a mailbox does with records that wait.
inline void check_packing(const std::vector<output>& given) {
  const auto source = std::make_shared<const topic_partition>();
  core::chunk_builder builder;
  for (const output& each : given) {
    builder.add(0, 0, {}, each.key, each.value);
    for (const header& field : each.headers) builder.add_header(field.name, field.value);
  }
  auto packed = builder.finish(source, nullptr);
  check_chunk(*packed, given);

  for (const core::record_data& each : packed->records) builder.add_copy(each);
  packed.reset();
  check_chunk(*builder.finish(source, nullptr), given);
}

}  // namespace troupe::fuzz

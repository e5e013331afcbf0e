# The benchmark beside the peers: see docs/internals/performance.md. tests/CMakeLists.txt builds the single programs here.
add_library(race_parts STATIC EXCLUDE_FROM_ALL contenders/clients.cpp contenders/job.cpp contenders/meter.cpp
                                               contenders/scenes.cpp)
target_link_libraries(race_parts PUBLIC fmt::fmt CLI11::CLI11 Threads::Threads PRIVATE nlohmann_json::nlohmann_json)
target_include_directories(race_parts SYSTEM PUBLIC ${rdkafka_headers})
target_compile_features(race_parts PUBLIC cxx_std_20)
troupe_warnings(race_parts)

troupe_program(race_troupe SOURCES contenders/troupe.cpp LAYERS kafka
               USES nlohmann_json::nlohmann_json race_parts troupe_rdkafka troupe::rocksdb)

# These do not load Troupe, whose libraries would count in their memory.
function(race_program name source)
  add_executable(race_${name} contenders/${source})
  target_link_libraries(race_${name} PRIVATE race_parts ${ARGN})
  set_target_properties(race_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  troupe_warnings(race_${name})
endfunction()
race_program(fill fill.cpp troupe_rdkafka)
race_program(limit limit.cpp troupe_rdkafka)
race_program(limit-cached limit.cpp troupe_cached_rdkafka troupe_api)
target_sources(race_limit-cached PRIVATE ${PROJECT_SOURCE_DIR}/runtime/core/base/block_cache.cpp
                                         ${PROJECT_SOURCE_DIR}/runtime/kafka/client/allocator.cpp)

add_custom_target(race DEPENDS race_troupe race_limit race_limit-cached race_fill)
add_dependencies(benchmarks race)

set(name "bench/the driver catches a lost record, and judges each target")
add_test(NAME ${name} COMMAND ${PROJECT_SOURCE_DIR}/.deps/python/bin/python -B -m unittest bench.race.test_verdict)
set_tests_properties(${name} PROPERTIES LABELS unit TIMEOUT 300 WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)

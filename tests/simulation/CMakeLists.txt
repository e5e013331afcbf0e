# The seeded simulation.

# Troupe's state machines as an archive, without CAF or librdkafka. The linker takes from it only what a program lacks,
# which is how a planted copy of a source file replaces the real one.
add_library(simulated_troupe STATIC $<TARGET_OBJECTS:troupe_core> $<TARGET_OBJECTS:troupe_actors>
                                    $<TARGET_OBJECTS:troupe_testing>)
target_link_libraries(simulated_troupe INTERFACE troupe_testing_headers OpenSSL::Crypto)
set_target_properties(simulated_troupe PROPERTIES LINKER_LANGUAGE CXX)
set_target_properties(troupe_testing PROPERTIES TROUPE_NO_UNITY ON) # Its harness needs more than this archive has.

file(GLOB sources CONFIGURE_DEPENDS *.cpp entities/*.cpp)
add_library(simulator OBJECT ${sources})
target_include_directories(simulator PRIVATE ..)
target_link_libraries(simulator PUBLIC simulated_troupe PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json)
target_precompile_headers(simulator PRIVATE <fmt/format.h> <troupe/troupe.hpp> [["core/plan/plan.hpp"]])
troupe_warnings(simulator)

add_executable(simulate)
target_link_libraries(simulate PRIVATE simulator)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

set(seeds 3000)
if(TROUPE_SANITIZE)
  set(seeds 40) # Each takes some sixty times as long.
endif()
set(name "simulation/a group keeps every promise through random faults")
add_test(NAME ${name} COMMAND simulate --seeds ${seeds})
set_tests_properties(${name} PROPERTIES LABELS simulation TIMEOUT 900)
math(EXPR seeds "${seeds} / 3")
set(name "simulation/entities keep every promise through random faults")
add_test(NAME ${name} COMMAND simulate --entities --seeds ${seeds})
set_tests_properties(${name} PROPERTIES LABELS simulation TIMEOUT 900)

# Each plant has a program of its own, so that a test runs one without building anything.
set(plant ${CMAKE_CURRENT_SOURCE_DIR}/plant)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${plant})
file(READ ${plant} script)
set(declaration "\n  plant ([a-z-]+) '[^']+' ([a-z_./]+)")
string(REGEX MATCHALL ${declaration} declarations "${script}")
set(programs "")
foreach(each IN LISTS declarations)
  string(REGEX MATCH ${declaration} each ${each})
  set(planted ${CMAKE_CURRENT_BINARY_DIR}/${CMAKE_MATCH_1}.cpp)
  add_custom_command(OUTPUT ${planted} COMMAND ${plant} --source ${CMAKE_MATCH_1} > ${planted}
                     DEPENDS ${plant} ${PROJECT_SOURCE_DIR}/${CMAKE_MATCH_2})
  add_executable(planted-${CMAKE_MATCH_1} EXCLUDE_FROM_ALL ${planted})
  target_link_libraries(planted-${CMAKE_MATCH_1} PRIVATE simulator)
  target_compile_options(planted-${CMAKE_MATCH_1} PRIVATE -O0) # Most are caught sooner than they would be optimised.
  list(APPEND programs planted-${CMAKE_MATCH_1})
endforeach()

if(NOT TROUPE_SANITIZE)
  set_target_properties(${programs} PROPERTIES EXCLUDE_FROM_ALL OFF)
  set(name "simulation/every planted fault is caught")
  add_test(NAME ${name} COMMAND ${plant} --built)
  set_tests_properties(${name} PROPERTIES LABELS simulation TIMEOUT 900 ENVIRONMENT DEV_BUILD_DIR=${PROJECT_BINARY_DIR})
endif()

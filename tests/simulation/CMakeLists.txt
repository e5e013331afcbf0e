# The seeded simulation. The cases beside this file are built by the directory above.

# Troupe's state machines as an archive, without CAF or librdkafka. The linker takes from it only what a program lacks,
# which is how a planted copy of a source file replaces the real one.
add_library(simulated_troupe STATIC $<TARGET_OBJECTS:troupe_core> $<TARGET_OBJECTS:troupe_testing>)
target_link_libraries(simulated_troupe INTERFACE troupe_testing_headers)
set_target_properties(simulated_troupe PROPERTIES LINKER_LANGUAGE CXX)

file(GLOB sources CONFIGURE_DEPENDS seeded/*.cpp)
add_library(simulator OBJECT ${sources})
target_include_directories(simulator PRIVATE ..)
target_link_libraries(simulator PUBLIC simulated_troupe PRIVATE CLI11::CLI11)
troupe_warnings(simulator)

add_executable(simulate)
target_link_libraries(simulate PRIVATE simulator)
set_target_properties(simulate PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

# The script `plant` fills this file.
set(planted ${CMAKE_CURRENT_BINARY_DIR}/planted.cpp)
if(NOT EXISTS ${planted})
  file(TOUCH ${planted})
endif()
add_executable(simulate_planted EXCLUDE_FROM_ALL ${planted})
target_link_libraries(simulate_planted PRIVATE simulator)

set(seeds "simulation/a group keeps every promise through random faults")
add_test(NAME ${seeds} COMMAND simulate --seeds 3000)
set_tests_properties(${seeds} PROPERTIES LABELS simulation TIMEOUT 900)

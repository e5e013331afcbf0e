# CAF 0.17's core from SOURCE, for ThreadSanitizer. The installed headers give it the distribution's configuration.
cmake_minimum_required(VERSION 3.25)
project(caf_tsan LANGUAGES CXX)

file(GLOB_RECURSE sources ${SOURCE}/libcaf_core/src/*.cpp)
add_library(caf_core STATIC ${sources})
target_compile_options(caf_core PRIVATE -fsanitize=thread -g1 -w)
# Nearly all the time goes on headers, so many files are compiled as one.
set_target_properties(caf_core PROPERTIES CXX_STANDARD 14 POSITION_INDEPENDENT_CODE ON
                                          UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 35)

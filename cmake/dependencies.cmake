# Finds what the library is built on. `./dev` installs all of it.

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
find_package(absl REQUIRED)
find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

# prometheus-cpp's own package would also need what its HTTP server and its push client link.
find_package(PkgConfig REQUIRED)
pkg_check_modules(troupe_monitoring REQUIRED IMPORTED_TARGET prometheus-cpp-core libmicrohttpd>=0.9.74)

# CAF 0.17 ships no CMake package, so it is found by its files.
find_path(TROUPE_CAF_INCLUDE_DIR caf/actor_system.hpp REQUIRED)
find_library(TROUPE_CAF_LIBRARY caf_core REQUIRED)
file(STRINGS ${TROUPE_CAF_INCLUDE_DIR}/caf/config.hpp caf_version REGEX "^#define CAF_VERSION 17[0-9][0-9]$")
if(NOT caf_version)
  message(FATAL_ERROR "${TROUPE_CAF_INCLUDE_DIR} has no CAF 0.17; install libcaf-dev, or put its prefix in CMAKE_PREFIX_PATH")
endif()
add_library(troupe_libcaf INTERFACE)
target_include_directories(troupe_libcaf SYSTEM INTERFACE ${TROUPE_CAF_INCLUDE_DIR})
target_link_libraries(troupe_libcaf INTERFACE ${TROUPE_CAF_LIBRARY})

# A librdkafka that `./dev` put into .deps is linked statically, against the system's libraries: its shared library
# would bring a second OpenSSL. Otherwise CMake takes the one that it finds.
set(TROUPE_RDKAFKA_PREFIX ${PROJECT_SOURCE_DIR}/.deps/librdkafka CACHE PATH "A prefix whose librdkafka.a to link")
add_library(troupe_rdkafka INTERFACE)
# The same, but a static one takes its memory through runtime/kafka/client/allocator.cpp.
add_library(troupe_cached_rdkafka INTERFACE)
if(TROUPE_RDKAFKA_PREFIX AND EXISTS ${TROUPE_RDKAFKA_PREFIX}/lib/librdkafka.a)
  set(rdkafka_headers ${TROUPE_RDKAFKA_PREFIX}/include)
  set(rdkafka_library ${TROUPE_RDKAFKA_PREFIX}/lib/librdkafka.a)
  set(cached_rdkafka_library ${PROJECT_BINARY_DIR}/librdkafka-cached.a)
  # A newer assembler built it. GNU ld 2.40 "relaxes" its pushes of a function's address into calls, which crash.
  set(rdkafka_needs OpenSSL::SSL sasl2 curl zstd lz4 z ${CMAKE_DL_LIBS} Threads::Threads -Wl,--no-relax)
  execute_process(COMMAND ${CMAKE_OBJCOPY} --enable-deterministic-archives --redefine-sym malloc=troupe_malloc
                          --redefine-sym calloc=troupe_calloc --redefine-sym free=troupe_free
                          ${rdkafka_library} ${cached_rdkafka_library}.new COMMAND_ERROR_IS_FATAL ANY)
  file(COPY_FILE ${cached_rdkafka_library}.new ${cached_rdkafka_library} ONLY_IF_DIFFERENT)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${rdkafka_library})
else()
  # Not cached, so that a newer one is found once it is installed.
  find_path(TROUPE_RDKAFKA_INCLUDE_DIR librdkafka/rdkafka.h NO_CACHE)
  find_library(TROUPE_RDKAFKA_LIBRARY rdkafka NO_CACHE)
  set(rdkafka_headers ${TROUPE_RDKAFKA_INCLUDE_DIR})
  set(rdkafka_library ${TROUPE_RDKAFKA_LIBRARY})
  set(cached_rdkafka_library ${TROUPE_RDKAFKA_LIBRARY})
endif()
foreach(name IN ITEMS rdkafka cached_rdkafka)
  target_include_directories(troupe_${name} SYSTEM INTERFACE ${rdkafka_headers})
  target_link_libraries(troupe_${name} INTERFACE ${${name}_library} ${rdkafka_needs} OpenSSL::Crypto)
endforeach()

# Before 2.13.2, reading a batch can skip records. Before 2.10, a commit can lose a cooperative assignment.
set(rdkafka_wanted 2.13.2)
set(rdkafka_found "none")
if(EXISTS ${rdkafka_headers}/librdkafka/rdkafka.h)
  file(STRINGS ${rdkafka_headers}/librdkafka/rdkafka.h definition REGEX "^#define RD_KAFKA_VERSION ")
  string(REGEX MATCH "0x[0-9a-fA-F]+" packed "${definition}")
  math(EXPR major "${packed} >> 24")
  math(EXPR minor "${packed} >> 16 & 255")
  math(EXPR patch "${packed} >> 8 & 255")
  set(rdkafka_found "${major}.${minor}.${patch} in ${rdkafka_headers}")
endif()
if(rdkafka_found STREQUAL "none" OR "${major}.${minor}.${patch}" VERSION_LESS rdkafka_wanted)
  message(FATAL_ERROR "Troupe needs librdkafka ${rdkafka_wanted} or later, and found ${rdkafka_found}. To get one, run\n"
                      "  ${PROJECT_SOURCE_DIR}/cmake/provide librdkafka\n"
                      "Or install one yourself, and add its prefix to CMAKE_PREFIX_PATH.")
endif()

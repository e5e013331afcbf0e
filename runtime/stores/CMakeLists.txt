# The optional stores: one directory and one library each. They use only Troupe's public headers.

set(known_stores postgres sqlite redis rocksdb)
set(known_stores ${known_stores} PARENT_SCOPE)
foreach(store IN LISTS TROUPE_STORES)
  if(NOT store IN_LIST known_stores)
    message(FATAL_ERROR "TROUPE_STORES has '${store}', which is not one of ${known_stores}")
  endif()
endforeach()

# troupe_store(<name> [PUBLIC <targets>...] [PRIVATE <targets>...])
# The shared library `troupe::<name>`, from the current directory. Its public header is in include/troupe.
function(troupe_store name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_library(troupe_${name} SHARED ${sources})
  add_library(troupe::${name} ALIAS troupe_${name})
  target_include_directories(troupe_${name} PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
  target_link_libraries(troupe_${name} PUBLIC troupe ${ARGN})
  set_target_properties(troupe_${name} PROPERTIES EXPORT_NAME ${name} VERSION ${PROJECT_VERSION}
                                                  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  if(TROUPE_TEST_SUITES)
    set_target_properties(troupe_${name} PROPERTIES EXCLUDE_FROM_ALL ON)
  endif()
  troupe_warnings(troupe_${name})
endfunction()

foreach(store IN LISTS TROUPE_STORES)
  add_subdirectory(${store})
endforeach()

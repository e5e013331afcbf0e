# Instruments everything for TROUPE_SANITIZE, and makes ctest fail on a report from any process that a test started.

add_compile_options(-fsanitize=${TROUPE_SANITIZE} -fno-sanitize-recover=all)
add_link_options(-fsanitize=${TROUPE_SANITIZE})
if(TROUPE_SANITIZE MATCHES "address")
  # An index that is out of range but inside the allocation is no fault to the sanitizer.
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
endif()

configure_file(${CMAKE_CURRENT_LIST_DIR}/sanitizers/ctest.cmake.in ${CMAKE_BINARY_DIR}/CTestCustom.cmake @ONLY)

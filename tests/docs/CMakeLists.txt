# The tutorial, followed as a reader would. It installs this build, so it needs the install rules, which a choice of
# suites leaves out. manual_test.cpp is part of the unit suite.
if(TROUPE_INSTALL AND NOT TROUPE_TEST_SUITES)
  set(name "docs/the tutorial builds, runs and prints what its page shows")
  add_test(NAME ${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tutorial --build ${PROJECT_BINARY_DIR})
  set_tests_properties(${name} PROPERTIES LABELS docs TIMEOUT 600 FIXTURES_REQUIRED kafka
                                          ENVIRONMENT CXX=${CMAKE_CXX_COMPILER})
endif()

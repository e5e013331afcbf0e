# The chaos harness: see docs/internals/chaos.md. `cmake/provide python` installs its interpreter.
set(python ${PROJECT_SOURCE_DIR}/.deps/python/bin/python -B)

set(quick "chaos/the auditor finds each broken promise, and the plan and the relay work")
add_test(NAME ${quick} COMMAND ${python} -m unittest discover --start-directory chaos --top-level-directory .)

set(run "chaos/every promise holds through each kind of fault")
add_test(NAME ${run} COMMAND ${python} -m chaos --programs ${PROJECT_BINARY_DIR}/bin --seed 1 --minutes 0)

if(TARGET ledger AND TARGET counter)
  set(samples "chaos/the samples stay exact, on every store")
  add_test(NAME ${samples} COMMAND ${python} -m chaos --programs ${PROJECT_BINARY_DIR}/bin --seed 1 --minutes 0
           --subject samples --fault kill kill-and-join long-freeze wipe group-down broker-kill database-kill)
endif()

set_tests_properties(${quick} ${run} ${samples} PROPERTIES LABELS chaos WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}/tests)
set_tests_properties(${quick} PROPERTIES TIMEOUT 300)
set_tests_properties(${run} ${samples} PROPERTIES TIMEOUT 1800 RUN_SERIAL ON)

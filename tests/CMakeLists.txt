find_package(GTest REQUIRED)
find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
include(GoogleTest)

# Tests gain nothing from the optimiser, and compile three times as fast without it.
add_compile_options(-O0)

set(daysync_test_seconds 600)

# One test program from the current folder, linked with the libraries named after it.
function(daysync_test target)
  add_executable(${target})
  daysync_sources(${target})
  target_link_libraries(${target} PRIVATE ${ARGN} GTest::gmock_main ${RAPIDCHECK_LIBRARY})
  gtest_discover_tests(${target} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60
                       PROPERTIES TIMEOUT ${daysync_test_seconds} ENVIRONMENT "RC_PARAMS=seed=20161114")
endfunction()

daysync_subdirectories()

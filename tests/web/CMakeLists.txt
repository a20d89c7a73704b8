# In JavaScript, on Node.js's own test runner, with no package. page_test drives the chromium on PATH.
foreach(suite IN ITEMS api listener page)
  add_test(NAME Web.${suite} COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.mjs)
  set_tests_properties(Web.${suite} PROPERTIES TIMEOUT ${daysync_test_seconds}
                       ENVIRONMENT DAYSYNC_BINARY=$<TARGET_FILE:daysync>)
endforeach()

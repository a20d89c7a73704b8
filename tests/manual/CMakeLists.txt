foreach(suite IN ITEMS examples schema)
  add_test(NAME Manual.${suite} COMMAND node ${CMAKE_CURRENT_SOURCE_DIR}/${suite}_test.mjs)
  set_tests_properties(Manual.${suite} PROPERTIES TIMEOUT ${daysync_test_seconds}
                       ENVIRONMENT DAYSYNC_BINARY=$<TARGET_FILE:daysync>)
endforeach()

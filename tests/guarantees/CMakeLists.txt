daysync_test(guarantee_tests daysync_test_support)
target_compile_definitions(guarantee_tests PRIVATE DAYSYNC_BINARY="$<TARGET_FILE:daysync>")
add_dependencies(guarantee_tests daysync)

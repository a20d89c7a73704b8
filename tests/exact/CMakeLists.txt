daysync_test(exact_tests daysync_test_support)
add_dependencies(exact_tests daysync)
target_compile_definitions(exact_tests PRIVATE DAYSYNC_BINARY="$<TARGET_FILE:daysync>")

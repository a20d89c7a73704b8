daysync_test(tables_tests daysync_test_support nlohmann_json::nlohmann_json)
daysync_headers(tables_tests)
add_dependencies(tables_tests daysync)
target_compile_definitions(tables_tests PRIVATE DAYSYNC_BINARY="$<TARGET_FILE:daysync>")

daysync_test(daemon_test daysync_test_support nlohmann_json::nlohmann_json)
daysync_headers(daemon_test)
add_dependencies(daemon_test daysync)
target_compile_definitions(daemon_test PRIVATE DAYSYNC_BINARY="$<TARGET_FILE:daysync>")

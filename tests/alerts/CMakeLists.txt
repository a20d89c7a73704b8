daysync_test(alerts_test daysync_test_support nlohmann_json::nlohmann_json)
daysync_headers(alerts_test)
add_dependencies(alerts_test daysync)
target_compile_definitions(alerts_test PRIVATE DAYSYNC_BINARY="$<TARGET_FILE:daysync>")

daysync_test(mirror_tests daysync_test_support daysync_mysql daysync_postgres daysync_sqlite nlohmann_json::nlohmann_json)
add_dependencies(mirror_tests daysync)
target_compile_definitions(mirror_tests PRIVATE DAYSYNC_BINARY="$<TARGET_FILE:daysync>")

daysync_test(model_tests daysync_test_support nlohmann_json::nlohmann_json)
target_compile_definitions(model_tests PRIVATE DAYSYNC_BINARY="$<TARGET_FILE:daysync>")
add_dependencies(model_tests daysync)

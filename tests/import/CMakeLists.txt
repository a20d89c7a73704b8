daysync_test(import_tests daysync_test_support daysync_import daysync_mysql daysync_postgres daysync_sqlite)
daysync_headers(import_tests)
add_dependencies(import_tests daysync)
target_compile_definitions(import_tests PRIVATE DAYSYNC_BINARY="$<TARGET_FILE:daysync>")

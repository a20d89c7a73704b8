pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq>=12)

# Room for a long run.
set(daysync_test_seconds 14400)
daysync_test(fault_tests daysync_test_support daysync_tripwire_notice nlohmann_json::nlohmann_json PkgConfig::LIBPQ
             SQLite3::SQLite3 Threads::Threads)
target_compile_definitions(fault_tests PRIVATE DAYSYNC_BINARY="$<TARGET_FILE:daysync>"
                                               DAYSYNC_TRIPWIRE="$<TARGET_FILE:daysync_tripwire>")
add_dependencies(fault_tests daysync daysync_tripwire)

pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq)

daysync_test(postgres_test daysync_postgres daysync_test_support PkgConfig::LIBPQ)
daysync_headers(postgres_test)

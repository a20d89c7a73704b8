pkg_check_modules(LIBPQ REQUIRED IMPORTED_TARGET libpq>=12)

daysync_library(daysync_postgres)
target_link_libraries(daysync_postgres
  PUBLIC daysync_core
  PRIVATE PkgConfig::LIBPQ Threads::Threads)

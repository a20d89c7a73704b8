pkg_check_modules(MARIADB REQUIRED IMPORTED_TARGET libmariadb>=3.3)
find_package(OpenSSL REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)

daysync_library(daysync_mysql)
target_link_libraries(daysync_mysql
  PUBLIC daysync_core
  PRIVATE Boost::headers PkgConfig::MARIADB OpenSSL::Crypto Threads::Threads)

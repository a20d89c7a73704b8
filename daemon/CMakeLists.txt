find_package(Boost 1.81 REQUIRED CONFIG)
find_package(CLI11 REQUIRED)
find_package(CURL 7.66 REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(SYSTEMD REQUIRED IMPORTED_TARGET libsystemd)

add_subdirectory(import)

add_executable(daysync)
daysync_sources(daysync)
daysync_headers(daysync)
file(GLOB page_files CONFIGURE_DEPENDS web/page/*.css web/page/*.html web/page/*.js web/page/*.svg)
daysync_embed(daysync web_page_files web/page ${page_files})
set_target_properties(daysync PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(daysync PRIVATE BOOST_ASIO_NO_DEPRECATED DAYSYNC_VERSION="${PROJECT_VERSION}")
target_link_libraries(daysync PRIVATE
  daysync_core daysync_import daysync_mysql daysync_postgres daysync_sqlite
  Boost::headers CLI11::CLI11 CURL::libcurl nlohmann_json::nlohmann_json OpenSSL::Crypto spdlog::spdlog
  PkgConfig::SYSTEMD SQLite3::SQLite3 Threads::Threads)
daysync_embed(daysync completion_scripts ../etc/completion daysync.bash daysync.fish daysync.zsh)
daysync_embed(daysync example_files ${PROJECT_SOURCE_DIR}/etc/example daysync.yaml day1.sql day2.sql)

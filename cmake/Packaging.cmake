# `cmake --install`, and the .deb that `cpack` makes.

install(TARGETS daysync RUNTIME DESTINATION bin)
# The compiler is newer than the distribution's, so its runtime goes with the program.
set_target_properties(daysync PROPERTIES INSTALL_RPATH $ORIGIN/../lib/daysync)
foreach(library libstdc++.so.6 libgcc_s.so.1)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=${library} OUTPUT_VARIABLE found
                  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(REAL_PATH ${found} found)
  install(FILES ${found} DESTINATION lib/daysync RENAME ${library})
  install(CODE "if(CMAKE_INSTALL_DO_STRIP)
    execute_process(COMMAND \"${CMAKE_STRIP}\" \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/lib/daysync/${library}\")
  endif()")
endforeach()
install(FILES systemd/daysync.sysusers DESTINATION lib/sysusers.d RENAME daysync.conf)
install(FILES etc/example/daysync.yaml etc/example/day1.sql etc/example/day2.sql DESTINATION share/daysync/example)
install(DIRECTORY docs/ DESTINATION share/doc/daysync)
install(FILES LICENSE DESTINATION share/doc/daysync RENAME copyright)
configure_file(cmake/InstallService.cmake.in InstallService.cmake @ONLY)
install(SCRIPT ${PROJECT_BINARY_DIR}/InstallService.cmake)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The daysync authors")
set(CPACK_PACKAGE_DESCRIPTION "daysync reads MySQL, PostgreSQL and SQLite on a schedule. Any date can be run
again, and any process killed, with no row lost, doubled or altered.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "tzdata, systemd | systemd-standalone-sysusers | systemd-sysusers")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS ca-certificates)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS sqlite3)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/cmake/debian/)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)

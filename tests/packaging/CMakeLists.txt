foreach(case IN ITEMS DebHoldsAWorkingService InstallFollowsThePrefixAndKeepsTheConfiguration)
  add_test(NAME Packaging.${case}
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/packaging_test ${case} ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  # Both write the build folder's install manifest.
  set_tests_properties(Packaging.${case} PROPERTIES TIMEOUT 600 RESOURCE_LOCK install_manifest)
endforeach()

find_package(yaml-cpp REQUIRED)
find_package(Boost 1.81 REQUIRED CONFIG)
find_library(CCTZ_LIBRARY cctz REQUIRED)

daysync_library(daysync_core)
target_link_libraries(daysync_core
  PUBLIC Threads::Threads fmt::fmt ${CCTZ_LIBRARY}
  PRIVATE yaml-cpp nlohmann_json::nlohmann_json Boost::headers)

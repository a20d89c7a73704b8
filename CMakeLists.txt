cmake_minimum_required(VERSION 4.4)
project(daysync VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Copies business tables into a date-partitioned warehouse every night")

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "daysync needs GCC 16 or later, and ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. "
                      "Name a newer one in CXX, and use a new build folder.")
endif()
set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
option(DAYSYNC_TESTS "Build the tests" ON)

include(cmake/Embed.cmake)
include(cmake/Targets.cmake)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_UNITY_BUILD)
  # GCC then takes each source file for a header, whose unnamed namespace others could see.
  add_compile_options(-Wno-subobject-linkage)
endif()

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(SQLite3 3.37 REQUIRED)

add_subdirectory(core)
add_subdirectory(connectors)
add_subdirectory(daemon)
include(cmake/Packaging.cmake)
if(DAYSYNC_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()

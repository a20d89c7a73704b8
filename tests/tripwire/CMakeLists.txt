add_library(daysync_tripwire MODULE tripwire.cpp)
# It is also loaded into /bin/sh, which has no sanitizer's runtime.
target_compile_options(daysync_tripwire PRIVATE -fno-sanitize=all)
target_link_options(daysync_tripwire PRIVATE -fno-sanitize=all)

add_library(daysync_tripwire_notice INTERFACE)
target_include_directories(daysync_tripwire_notice INTERFACE ${CMAKE_CURRENT_SOURCE_DIR})

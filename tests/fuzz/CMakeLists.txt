option(DAYSYNC_FUZZ "Build the libFuzzer programs that scripts/fuzz runs" OFF)
if(NOT DAYSYNC_FUZZ)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "DAYSYNC_FUZZ needs clang; scripts/fuzz sets it up")
endif()

add_compile_options(-O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

# The parsers alone, compiled again with instrumentation.
set(parsers error.cpp text.cpp time/bizdate.cpp data/slice.cpp
    config/parameters.cpp config/parameters_date.cpp
    config/problems.cpp config/scalars.cpp config/text_file.cpp config/url.cpp time/zone.cpp
    sql/day_filter.cpp sql/dialect.cpp sql/insert_overwrite.cpp sql/lexer.cpp sql/statements.cpp)
list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/core/)
add_library(daysync_fuzzed STATIC ${parsers})
target_include_directories(daysync_fuzzed PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(daysync_fuzzed PUBLIC fmt::fmt ${CCTZ_LIBRARY})

foreach(parser parameters day_filter script url)
  add_executable(fuzz_${parser} ${parser}.cpp)
  target_link_libraries(fuzz_${parser} PRIVATE daysync_fuzzed)
endforeach()

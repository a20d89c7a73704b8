daysync_library(daysync_sqlite)
target_link_libraries(daysync_sqlite PUBLIC daysync_core SQLite3::SQLite3)

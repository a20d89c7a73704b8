daysync_test(parsers_test daysync_core SQLite3::SQLite3)

daysync_test(parsers_test daysync_core SQLite::SQLite3)

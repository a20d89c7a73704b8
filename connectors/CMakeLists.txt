daysync_subdirectories()

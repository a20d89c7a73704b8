#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>

#include "core/job/recipe.hpp"

// What a cursor says about when its row was last changed.
namespace daysync {

// A moment, to the second, on the clock of a node's cursor once that has been conformed.
class CursorMoment {
 public:
  CursorMoment(const Work& work, const ColumnType& source_type, Instant moment);

  // Whether the cursor is a time in this second, or a date on this day, or later.
  bool reached_by(Value cursor) const;

 private:
  std::int64_t instant_;
  std::int64_t wall_clock_;
};

// Finds the cursors in a mirror's target that do not prove their rows unchanged by being unchanged: NULL, and
// those of a tick that was not over when the source was read, such as that day in a DATE column.
class DoubtfulCursors {
 public:
  DoubtfulCursors(const Work& work, const ColumnType& source_type, Instant read_at);

  // Every cursor of the target is seen first.
  void see(Value cursor);
  void finish();
  // Of those from before the read. NULL if there is none.
  Value greatest() const { return greatest_; }
  bool contains(Value cursor) const;

 private:
  CursorMoment shortly_before_;
  CursorMoment days_before_;
  Value greatest_;
  std::string greatest_bytes_;
  std::int64_t rows_at_greatest_ = 0;
  bool doubts_greatest_ = false;
};

}  // namespace daysync

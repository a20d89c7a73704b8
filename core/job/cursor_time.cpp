#include "core/job/cursor_time.hpp"

#include "core/data/row_matcher.hpp"
#include "core/data/value_order.hpp"
#include "core/data/value_text.hpp"

namespace daysync {
namespace {

// A write that was under way, or a source whose clock is a little behind ours.
constexpr std::chrono::minutes commit_slack{1};
// A source whose clock is in another zone than the configuration says.
constexpr std::chrono::days zone_slack{2};
// So few rows are read again whatever the clocks say.
constexpr std::int64_t few_rows = 1000;

std::int64_t micros_since_2000(std::chrono::seconds since_1970) {
  return std::chrono::microseconds(since_1970 - std::chrono::days(epoch_unix_days)).count();
}

// NULL if the cursor is no date or time.
Value time_of_cursor(Value cursor) {
  if (cursor.kind() == ValueKind::text) return parse_time_value(cursor.bytes()).value_or(Value());
  const bool is_time = cursor.kind() >= ValueKind::date && cursor.kind() <= ValueKind::instant;
  return is_time ? cursor : Value();
}

}  // namespace

CursorMoment::CursorMoment(const Work& work, const ColumnType& source_type, Instant moment) {
  const auto second = std::chrono::floor<std::chrono::seconds>(moment);
  const Zone& zone =
      work.connection(source_type.kind == TypeKind::instant ? work.node().to : work.node().from).zone;
  instant_ = micros_since_2000(second.time_since_epoch());
  wall_clock_ = micros_since_2000(zone.local_time(second).time_since_epoch());
}

bool CursorMoment::reached_by(Value cursor) const {
  const Value time = time_of_cursor(cursor);
  if (time.kind() == ValueKind::date) return time.number() >= floor_divide(wall_clock_, micros_per_day);
  return !time.is_null() && time.number() >= (time.kind() == ValueKind::instant ? instant_ : wall_clock_);
}

DoubtfulCursors::DoubtfulCursors(const Work& work, const ColumnType& source_type, Instant read_at)
    : shortly_before_(work, source_type, read_at - commit_slack),
      days_before_(work, source_type, read_at - zone_slack) {}

void DoubtfulCursors::see(Value cursor) {
  if (contains(cursor)) return;  // a cursor far in the future must not hide the greatest real one
  if (precedes(greatest_, cursor)) {
    greatest_ =
        cursor.has_bytes() ? Value::of_bytes(cursor.kind(), greatest_bytes_.assign(cursor.bytes())) : cursor;
    rows_at_greatest_ = 0;
  }
  if (same_value(cursor, greatest_)) ++rows_at_greatest_;
}

void DoubtfulCursors::finish() {
  if (greatest_.is_null()) return;
  const Value time = time_of_cursor(greatest_);
  const bool coarse = time.kind() == ValueKind::date || time.number() % micros_per_second == 0;
  doubts_greatest_ =
      time.is_null() || (coarse && (rows_at_greatest_ <= few_rows || days_before_.reached_by(time)));
}

bool DoubtfulCursors::contains(Value cursor) const {
  return cursor.is_null() || shortly_before_.reached_by(cursor) ||
         (doubts_greatest_ && same_value(cursor, greatest_));
}

}  // namespace daysync

#include <chrono>

#include "core/data/value_converter.hpp"
#include "core/data/value_text.hpp"

namespace daysync {
namespace {

// The widest ranges of any engine.
constexpr std::int64_t first_day = -2'451'545;             // 4714-11-24 BC
constexpr std::int64_t last_day = 2'145'031'948;           // 5874897-12-31
constexpr std::int64_t last_day_with_clock = 106'751'982;  // 294276-12-31

constexpr std::string_view time_out_of_range = "it is out of range";
constexpr std::string_view time_ambiguous = "the time zone's clocks skip or repeat that time";

bool in_time_range(Value time) {
  if (time.kind() == ValueKind::date) return time.number() >= first_day && time.number() <= last_day;
  const std::int64_t day = floor_divide(time.number(), micros_per_day);
  return day >= first_day && day <= last_day_with_clock;
}

std::chrono::seconds unix_seconds(Value time) {
  return std::chrono::seconds(floor_divide(time.number(), micros_per_second)) +
         std::chrono::days(epoch_unix_days);
}

Converted shifted_time(Value time, std::chrono::seconds shift, ValueKind kind) {
  const Value moved = Value::of_number(kind, time.number() + std::chrono::microseconds(shift).count());
  return in_time_range(moved) ? Converted{moved} : Converted::failure(time_out_of_range);
}

Converted instant_from_wall_clock(Value time, const Zone& zone) {
  const std::chrono::seconds wall = unix_seconds(time);
  const auto instant = zone.only_instant(std::chrono::local_seconds(wall));
  if (!instant) return Converted::failure(time_ambiguous);
  return shifted_time(time, instant->time_since_epoch() - wall, ValueKind::instant);
}

Converted wall_clock_from_instant(Value time, const Zone& zone) {
  const std::chrono::seconds instant = unix_seconds(time);
  const auto wall = zone.local_time(std::chrono::sys_seconds(instant));
  if (!zone.only_instant(wall)) return Converted::failure(time_ambiguous);
  return shifted_time(time, wall.time_since_epoch() - instant, ValueKind::timestamp);
}

Converted wall_clock_from(Value time, const Zone& zone) {
  if (time.kind() == ValueKind::timestamp) return {time};
  if (time.kind() == ValueKind::instant) return wall_clock_from_instant(time, zone);
  if (time.number() > last_day_with_clock) return Converted::failure(time_out_of_range);
  return {Value::of_number(ValueKind::timestamp, time.number() * micros_per_day)};
}

Converted date_from_wall_clock(Value time) {
  if (time.number() % micros_per_day != 0) return Converted::failure("its time of day would be lost");
  return {Value::of_number(ValueKind::date, time.number() / micros_per_day)};
}

}  // namespace

Converted ValueConverter::to_time(Value value) const {
  if (value.kind() == ValueKind::text) value = parse_time_value(value.bytes()).value_or(Value());
  if (value.kind() != ValueKind::date && value.kind() != ValueKind::timestamp &&
      value.kind() != ValueKind::instant) {
    return Converted::failure("it is not a date or time in ISO form");
  }
  if (is_infinite_time(value.number())) return {Value::of_number(quick_kind_, value.number())};
  if (!in_time_range(value)) return Converted::failure(time_out_of_range);
  if (value.kind() == quick_kind_) return within_time_scale(value);

  Converted time = wall_clock_from(value, target_zone_);
  if (time.failed()) return time;
  if (target_.kind == TypeKind::date) return date_from_wall_clock(time.value);
  if (target_.kind == TypeKind::instant) time = instant_from_wall_clock(time.value, source_zone_);
  return time.failed() ? time : within_time_scale(time.value);
}

Converted ValueConverter::to_duration(Value value) const {
  if (value.kind() == ValueKind::text) value = parse_duration_value(value.bytes()).value_or(Value());
  if (value.kind() != ValueKind::duration) return Converted::failure("it is not a duration such as 10:30:00");
  return within_time_scale(value);
}

Converted ValueConverter::within_time_scale(Value value) const {
  return value.number() % time_unit_ == 0 ? Converted{value}
                                          : Converted::failure("its seconds would be rounded");
}

}  // namespace daysync

#pragma once

#include <cstdint>
#include <limits>
#include <string_view>

namespace daysync {

// Times count from 2000-01-01 00:00:00, so that the widest range of any engine fits in 64 bits.
inline constexpr std::int64_t epoch_unix_days = 10'957;
inline constexpr std::int64_t micros_per_second = 1'000'000;
inline constexpr std::int64_t micros_per_day = 86'400'000'000;
// The count of a date, timestamp or instant that is after, or before, every other.
inline constexpr std::int64_t time_infinity = std::numeric_limits<std::int64_t>::max();
inline constexpr std::int64_t time_minus_infinity = std::numeric_limits<std::int64_t>::min();

constexpr bool is_infinite_time(std::int64_t count) {
  return count == time_infinity || count == time_minus_infinity;
}

// Rounds down, so a time before 2000 falls in its own day or second. `unit` is positive.
constexpr std::int64_t floor_divide(std::int64_t count, std::int64_t unit) {
  return (count / unit) - (count % unit < 0 ? 1 : 0);
}

enum class ValueKind : std::uint8_t {
  null,
  // These have a number().
  boolean,
  integer,
  date,       // days, in the proleptic Gregorian calendar
  timestamp,  // microseconds on a wall clock in no zone
  instant,    // microseconds in UTC
  duration,   // signed microseconds
  // These have a real(); a float32 is widened exactly.
  float32,
  float64,
  // These have bytes().
  decimal,  // plain digits, as in -12.50, or NaN, Infinity, -Infinity
  text,     // meant as UTF-8, though a source may hold other bytes
  binary,
  // Only sources give these two.
  invalid,    // no value of its own type, such as 2024-05-00; bytes() shows it
  zero_date,  // the source's way to say "no date"
};

// One cell. It does not own its bytes. Its kind is usually its column's, but engines with loose types give
// any.
class Value {
 public:
  constexpr Value() = default;
  static constexpr Value of_number(ValueKind kind, std::int64_t number) {
    return {kind, 0, {.number = number}};
  }
  static constexpr Value of_real(ValueKind kind, double real) { return {kind, 0, {.real = real}}; }
  static constexpr Value of_bytes(ValueKind kind, std::string_view bytes) {
    return {kind, static_cast<std::uint32_t>(bytes.size()), {.data = bytes.data()}};
  }

  constexpr ValueKind kind() const { return kind_; }
  constexpr bool is_null() const { return kind_ == ValueKind::null; }
  constexpr bool has_number() const { return kind_ >= ValueKind::boolean && kind_ <= ValueKind::duration; }
  constexpr bool has_real() const { return kind_ == ValueKind::float32 || kind_ == ValueKind::float64; }
  constexpr bool has_bytes() const { return kind_ >= ValueKind::decimal && kind_ <= ValueKind::invalid; }
  constexpr std::int64_t number() const { return payload_.number; }
  constexpr double real() const { return payload_.real; }
  constexpr std::string_view bytes() const { return {payload_.data, size_}; }

 private:
  union Payload {
    std::int64_t number;
    double real;
    const char* data;
  };
  constexpr Value(ValueKind kind, std::uint32_t size, Payload payload)
      : kind_(kind), size_(size), payload_(payload) {}

  ValueKind kind_ = ValueKind::null;
  std::uint32_t size_ = 0;
  Payload payload_{.number = 0};
};

}  // namespace daysync

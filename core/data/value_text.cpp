#include "core/data/value_text.hpp"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <chrono>
#include <cmath>
#include <iterator>

#include "core/data/utf8.hpp"

namespace daysync {
namespace {

constexpr std::int64_t micros_per_minute = 60 * micros_per_second;
constexpr std::int64_t micros_per_hour = 60 * micros_per_minute;

// The calendar repeats every 400 years, which brings any year within the range of std::chrono::year.
constexpr std::int64_t years_per_era = 400;
constexpr std::int64_t days_per_era = 146'097;
constexpr std::chrono::sys_days value_epoch{std::chrono::days(epoch_unix_days)};

// Builds a short text on the stack, so that the caller's string grows once.
class ShortText {
 public:
  void put(char c) { *end_++ = c; }
  void put(std::string_view text) { end_ += text.copy(end_, text.size()); }
  template <typename Number>
  void put_number(Number number) {
    end_ = std::to_chars(end_, chars_.data() + chars_.size(), number).ptr;
  }
  // At least two digits.
  void put_pair(std::uint64_t number) {
    if (number >= 100) {
      put_number(number);
      return;
    }
    put(static_cast<char>('0' + (number / 10)));
    put(static_cast<char>('0' + (number % 10)));
  }
  void drop_trailing_zeros() {
    while (*(end_ - 1) == '0') --end_;
  }
  std::string_view view() const { return {chars_.data(), end_}; }

 private:
  std::array<char, 64> chars_{};
  char* end_ = chars_.data();
};

void put_clock(ShortText& text, std::uint64_t micros) {
  text.put_pair(micros / micros_per_hour);
  text.put(':');
  text.put_pair(micros / micros_per_minute % 60);
  text.put(':');
  text.put_pair(micros / micros_per_second % 60);
  const std::uint64_t fraction = micros % micros_per_second;
  if (fraction == 0) return;
  text.put('.');
  text.put_pair(fraction / 10'000);
  text.put_pair(fraction / 100 % 100);
  text.put_pair(fraction % 100);
  text.drop_trailing_zeros();
}

void put_calendar_time(ShortText& text, Value value) {
  const std::int64_t count = value.number();
  if (is_infinite_time(count)) {
    text.put(count < 0 ? "-infinity" : "infinity");
    return;
  }
  const bool has_clock = value.kind() != ValueKind::date;
  const std::int64_t days = has_clock ? floor_divide(count, micros_per_day) : count;
  const std::chrono::year_month_day date(value_epoch + std::chrono::days(days % days_per_era));
  const std::int64_t year = static_cast<int>(date.year()) + (days / days_per_era * years_per_era);
  const std::int64_t shown_year = year > 0 ? year : 1 - year;
  text.put_pair(shown_year / 100);
  text.put_pair(shown_year % 100);
  text.put('-');
  text.put_pair(static_cast<unsigned>(date.month()));
  text.put('-');
  text.put_pair(static_cast<unsigned>(date.day()));
  if (has_clock) {
    text.put(' ');
    put_clock(text, ((count % micros_per_day) + micros_per_day) % micros_per_day);
  }
  if (value.kind() == ValueKind::instant) text.put("+00:00");
  if (year <= 0) text.put(" BC");
}

void put_real(ShortText& text, Value value) {
  const double real = value.real();
  if (std::isnan(real)) {
    text.put("NaN");
  } else if (std::isinf(real)) {
    text.put(real < 0 ? "-Infinity" : "Infinity");
  } else if (value.kind() == ValueKind::float32) {
    text.put_number(static_cast<float>(real));
  } else {
    text.put_number(real);
  }
}

void put_duration(ShortText& text, std::int64_t micros) {
  if (micros < 0) text.put('-');
  const auto bits = static_cast<std::uint64_t>(micros);
  put_clock(text, micros < 0 ? 0 - bits : bits);
}

constexpr std::size_t most_shown = 80;

// Follows a value that was cut short.
std::string size_note(std::size_t size) {
  return fmt::format("... ({} bytes)", size);
}

std::string display_text(std::string_view text) {
  std::string shown = "'";
  std::string_view rest = text;
  for (std::size_t count = 0; count < most_shown && !rest.empty(); ++count) {
    const auto first = static_cast<unsigned char>(rest.front());
    const std::size_t size = utf8_character_size(rest);
    const bool is_control = first < ' ' || first == 0x7f ||
                            (size == 2 && first == 0xc2 && static_cast<unsigned char>(rest[1]) < 0xa0);
    if (size == 0 || is_control) {
      fmt::format_to(std::back_inserter(shown), "\\x{:02x}", first);
      rest.remove_prefix(1);
      continue;
    }
    if (first == '\'' || first == '\\') shown += rest.front();
    shown += rest.substr(0, size);
    rest.remove_prefix(size);
  }
  return shown + "'" + (rest.empty() ? "" : size_note(text.size()));
}

std::string display_binary(std::string_view bytes) {
  return "x'" + hex_digits(bytes.substr(0, most_shown / 2)) + "'" +
         (bytes.size() > most_shown / 2 ? size_note(bytes.size()) : "");
}

// Reads from left to right. After a mistake it goes on giving zeros, and done() is false.
class TimeScanner {
 public:
  explicit TimeScanner(std::string_view text) : rest_(text) {}

  bool done() const { return valid_ && rest_.empty(); }
  bool at_digit() const { return !rest_.empty() && rest_.front() >= '0' && rest_.front() <= '9'; }
  void require(bool condition) { valid_ = valid_ && condition; }
  bool take(char c) {
    if (!rest_.starts_with(c)) return false;
    rest_.remove_prefix(1);
    return true;
  }
  std::int64_t number(int fewest_digits, int most_digits) {
    std::int64_t result = 0;
    int digits = 0;
    for (; digits < most_digits && at_digit(); ++digits) {
      result = (result * 10) + (rest_.front() - '0');
      rest_.remove_prefix(1);
    }
    require(digits >= fewest_digits);
    return result;
  }
  std::int64_t pair_below(std::int64_t limit) {
    const std::int64_t result = number(2, 2);
    require(result < limit);
    return result;
  }

 private:
  std::string_view rest_;
  bool valid_ = true;
};

std::int64_t scan_days(TimeScanner& in, bool before_christ) {
  std::int64_t year = in.number(4, 7);
  if (before_christ) {
    in.require(year > 0);
    year = 1 - year;
  }
  in.require(in.take('-'));
  const std::chrono::month month(static_cast<unsigned>(in.number(2, 2)));
  in.require(in.take('-'));
  const std::chrono::day day(static_cast<unsigned>(in.number(2, 2)));
  const auto date = std::chrono::year(static_cast<int>(year % years_per_era)) / month / day;
  in.require(date.ok());
  if (!date.ok()) return 0;
  return (std::chrono::sys_days(date) - value_epoch).count() + (year / years_per_era * days_per_era);
}

// :MM[:SS[.ffffff]], in microseconds.
std::int64_t scan_within_hour(TimeScanner& in) {
  in.require(in.take(':'));
  std::int64_t micros = in.pair_below(60) * micros_per_minute;
  if (!in.take(':')) return micros;
  micros += in.pair_below(60) * micros_per_second;
  if (!in.take('.')) return micros;
  in.require(in.at_digit());
  for (std::int64_t unit = micros_per_second / 10; in.at_digit(); unit /= 10) {
    const std::int64_t digit = in.number(1, 1);
    in.require(unit > 0 || digit == 0);
    micros += digit * unit;
  }
  return micros;
}

// Z, +HH, +HHMM, +HH:MM or +HH:MM:SS, in microseconds.
std::optional<std::int64_t> scan_offset(TimeScanner& in) {
  if (in.take('Z')) return 0;
  const bool west = in.take('-');
  if (!west && !in.take('+')) return std::nullopt;
  std::int64_t micros = in.pair_below(24) * micros_per_hour;
  if (in.take(':') || in.at_digit()) micros += in.pair_below(60) * micros_per_minute;
  if (in.take(':')) micros += in.pair_below(60) * micros_per_second;
  return west ? -micros : micros;
}

}  // namespace

void append_text(std::string& out, Value value) {
  if (value.has_bytes()) {
    out += value.bytes();
    return;
  }
  ShortText text;
  switch (value.kind()) {
    case ValueKind::boolean:
      text.put(value.number() != 0 ? "true" : "false");
      break;
    case ValueKind::integer:
      text.put_number(value.number());
      break;
    case ValueKind::date:
    case ValueKind::timestamp:
    case ValueKind::instant:
      put_calendar_time(text, value);
      break;
    case ValueKind::duration:
      put_duration(text, value.number());
      break;
    case ValueKind::float32:
    case ValueKind::float64:
      put_real(text, value);
      break;
    case ValueKind::zero_date:
      text.put("0000-00-00");
      break;
    default:
      break;
  }
  out += text.view();
}

std::string hex_digits(std::string_view bytes) {
  std::string digits;
  for (const char c : bytes)
    fmt::format_to(std::back_inserter(digits), "{:02x}", static_cast<unsigned char>(c));
  return digits;
}

std::string display(Value value) {
  if (value.is_null()) return "NULL";
  if (value.kind() == ValueKind::binary) return display_binary(value.bytes());
  if (value.has_bytes() && value.kind() != ValueKind::decimal) return display_text(value.bytes());
  std::string text;
  append_text(text, value);
  return text.size() > most_shown ? text.substr(0, most_shown) + size_note(text.size()) : text;
}

std::string display_key(std::span<const std::string> names, std::span<const Value> row) {
  std::string text;
  for (std::size_t i = 0; i < names.size(); ++i) {
    text.append(i == 0 ? "" : ", ").append(names[i]).append("=").append(display(row[i]));
  }
  return text;
}

std::optional<Value> parse_time_value(std::string_view text) {
  if (text == "infinity") return Value::of_number(ValueKind::date, time_infinity);
  if (text == "-infinity") return Value::of_number(ValueKind::date, time_minus_infinity);
  constexpr std::string_view era = " BC";
  const bool before_christ = text.ends_with(era);
  if (before_christ) text.remove_suffix(era.size());

  TimeScanner in(text);
  const std::int64_t days = scan_days(in, before_christ);
  if (in.done()) return Value::of_number(ValueKind::date, days);
  in.require(in.take(' ') || in.take('T'));
  std::int64_t micros = in.pair_below(24) * micros_per_hour;
  micros += scan_within_hour(in);
  const auto offset = scan_offset(in);
  std::int64_t midnight = 0;
  if (!in.done() || __builtin_mul_overflow(days, micros_per_day, &midnight) ||
      __builtin_add_overflow(midnight, micros - offset.value_or(0), &micros) || is_infinite_time(micros)) {
    return std::nullopt;
  }
  return Value::of_number(offset ? ValueKind::instant : ValueKind::timestamp, micros);
}

std::optional<Value> parse_duration_value(std::string_view text) {
  TimeScanner in(text);
  const std::int64_t sign = in.take('-') ? -1 : 1;
  const std::int64_t hours = in.number(2, 10);
  const std::int64_t within_hour = scan_within_hour(in);
  std::int64_t micros = 0;
  if (!in.done() || __builtin_mul_overflow(sign * hours, micros_per_hour, &micros) ||
      __builtin_add_overflow(micros, sign * within_hour, &micros)) {
    return std::nullopt;
  }
  return Value::of_number(ValueKind::duration, micros);
}

}  // namespace daysync

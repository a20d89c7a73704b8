#include "connectors/sqlite/text_order.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <tuple>

#include "connectors/sqlite/column_types.hpp"
#include "core/data/decimal_digits.hpp"
#include "core/data/value_text.hpp"

namespace daysync::sqlite {
namespace {

struct Moment {
  ValueKind kind = ValueKind::date;
  std::int64_t micros = 0;
  std::string_view finer_digits;  // those past the microseconds, with no trailing zeros
};

std::optional<Moment> read_moment(std::string_view text) {
  constexpr std::size_t point_and_micros = 7;
  std::string_view finer;
  std::string shortened;
  if (const auto point = text.find('.'); point != std::string_view::npos) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
    if (const std::size_t cut = point + point_and_micros; end > cut) {
      finer = text.substr(cut, end - cut);
      text = shortened.append(text.substr(0, cut)).append(text.substr(end));
    }
  }
  const auto time = parse_time_value(text);
  if (!time) return std::nullopt;
  Moment moment{time->kind(), time->number(), finer.substr(0, finer.find_last_not_of('0') + 1)};
  if (moment.kind == ValueKind::date &&
      __builtin_mul_overflow(time->number(), micros_per_day, &moment.micros)) {
    moment.micros = time->number() < 0 ? time_minus_infinity : time_infinity;
  }
  return moment;
}

template <typename Key>
int order_of(const Key& left, const Key& right) {
  return static_cast<int>(right < left) - static_cast<int>(left < right);
}

// In each of these, text that is no such value comes first.
int compare_times(std::string_view left, std::string_view right) {
  const auto key = [](std::string_view text) {
    const auto moment = read_moment(text);
    return moment ? std::tuple(true, moment->micros, moment->finer_digits)
                  : std::tuple(false, std::int64_t{0}, text);
  };
  return order_of(key(left), key(right));
}

int compare_durations(std::string_view left, std::string_view right) {
  const auto key = [](std::string_view text) {
    const auto duration = parse_duration_value(text);
    return duration ? std::tuple(true, duration->number(), std::string_view())
                    : std::tuple(false, std::int64_t{0}, text);
  };
  return order_of(key(left), key(right));
}

int compare_decimals(std::string_view left, std::string_view right) {
  const auto one = DecimalDigits::parse(left);
  const auto other = DecimalDigits::parse(right);
  if (!one || !other) {
    // NaN is the greatest, as in PostgreSQL.
    const auto key = [](std::string_view text, bool finite) {
      const int beyond = text == "Infinity" || text == "NaN" ? 1 : -1;
      return std::pair(finite ? 0 : beyond, text);
    };
    return order_of(key(left, one.has_value()), key(right, other.has_value()));
  }
  if (one->negative != other->negative) return one->negative ? -1 : 1;
  const int order = order_of(std::tuple(one->whole.size(), one->whole, one->fraction),
                             std::tuple(other->whole.size(), other->whole, other->fraction));
  return one->negative ? -order : order;
}

template <int (*compare)(std::string_view, std::string_view)>
int collate(void* /*unused*/, int left_size, const void* left, int right_size, const void* right) noexcept {
  return compare({static_cast<const char*>(left), static_cast<std::size_t>(left_size)},
                 {static_cast<const char*>(right), static_cast<std::size_t>(right_size)});
}

// Only text that starts with a four-digit year sorts near its day.
std::optional<Moment> moment_argument(sqlite3_value* argument) {
  constexpr std::size_t year_digits = 4;
  if (sqlite3_value_type(argument) != SQLITE_TEXT) return std::nullopt;
  const auto* bytes = reinterpret_cast<const char*>(sqlite3_value_text(argument));
  if (bytes == nullptr) return std::nullopt;
  const std::string_view text(bytes, sqlite3_value_bytes(argument));
  return text.find('-') == year_digits ? read_moment(text) : std::nullopt;
}

void is_time_function(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) noexcept {
  sqlite3_result_int(context, moment_argument(arguments[0]) ? 1 : 0);
}

// (value, date, wall clock, instant): compares the value with the one of its own kind.
void before_function(sqlite3_context* context, int /*count*/, sqlite3_value** arguments) noexcept {
  const auto moment = moment_argument(arguments[0]);
  if (!moment) return;
  int of_its_kind = moment->kind == ValueKind::date ? 1 : 2;
  if (moment->kind == ValueKind::instant) of_its_kind = 3;
  if (const auto edge = moment_argument(arguments[of_its_kind])) {
    sqlite3_result_int(context, moment->micros < edge->micros ? 1 : 0);
  }
}

}  // namespace

void add_text_orders(const Database& database) {
  sqlite3* handle = database.handle();
  database.check(
      sqlite3_create_collation(handle, "daysync_decimal", SQLITE_UTF8, nullptr, collate<compare_decimals>));
  database.check(
      sqlite3_create_collation(handle, "daysync_time", SQLITE_UTF8, nullptr, collate<compare_times>));
  database.check(
      sqlite3_create_collation(handle, "daysync_duration", SQLITE_UTF8, nullptr, collate<compare_durations>));
  const int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC | SQLITE_DIRECTONLY;
  database.check(sqlite3_create_function(handle, "daysync_is_time", 1, flags, nullptr, is_time_function,
                                         nullptr, nullptr));
  database.check(sqlite3_create_function(handle, "daysync_before", 4, flags, nullptr, before_function,
                                         nullptr, nullptr));
}

std::string in_value_order(const std::string& value, const std::string& declared) {
  switch (declared_kind(declared)) {
    case TypeKind::decimal:
      return value + " COLLATE daysync_decimal";
    case TypeKind::date:
    case TypeKind::timestamp:
    case TypeKind::instant:
      return value + " COLLATE daysync_time";
    case TypeKind::duration:
      return value + " COLLATE daysync_duration";
    default:
      return value + " COLLATE BINARY";
  }
}

std::string is_no_time(const std::string& value) {
  return fmt::format("NOT daysync_is_time({})", value);
}

std::string is_before(const std::string& value, const DayEdge& edge) {
  return fmt::format("daysync_before({}, '{}', {}, '{}Z')", value, edge.date.iso(),
                     dialect.literal(edge.wall_clock), Zone().wall_clock(edge.instant));
}

}  // namespace daysync::sqlite

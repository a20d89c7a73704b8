#include "core/config/parameters_date.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

// From the coarsest to the finest.
enum class DateField : std::uint8_t {
  year,
  short_year,
  month,
  day,
  hour24,
  hour12,
  bare_hour,
  minute,
  second
};

struct FieldSpelling {
  std::string_view text;
  DateField field;
};

// A spelling comes before those that are its prefixes.
constexpr std::array<FieldSpelling, 9> field_spellings{{{"yyyy", DateField::year},
                                                        {"yy", DateField::short_year},
                                                        {"mm", DateField::month},
                                                        {"dd", DateField::day},
                                                        {"hh24", DateField::hour24},
                                                        {"hh12", DateField::hour12},
                                                        {"hh", DateField::bare_hour},
                                                        {"mi", DateField::minute},
                                                        {"ss", DateField::second}}};

struct FormatPart {
  DateField field;
  std::string_view suffix;
};
using DateFormat = std::vector<FormatPart>;

constexpr std::int64_t seconds_a_day = 86'400;
// Far past the calendar's ends, and small enough that no product of an offset overflows.
constexpr std::int64_t largest_factor = 1'000'000'000;

[[noreturn]] void refuse_date(const std::string& cause, std::string hint = {}) {
  throw Error(ErrorCode::config, cause, std::move(hint));
}

[[noreturn]] void refuse_distance() {
  refuse_date("the offset leads outside the years 1 to 9999");
}

// Takes `word`, and the blanks before it, off the front of `rest`.
bool take_word(std::string_view& rest, std::string_view word) {
  const auto from = trimmed(rest);
  if (!equal_ignoring_case(from.substr(0, word.size()), word)) return false;
  rest = from.substr(word.size());
  return true;
}

const FieldSpelling* field_at(std::string_view text) {
  const auto* const found = std::ranges::find_if(field_spellings, [&](const FieldSpelling& spelling) {
    return equal_ignoring_case(text.substr(0, spelling.text.size()), spelling.text);
  });
  return found == field_spellings.end() ? nullptr : found;
}

// Punctuation belongs to the format only between two fields. Text such as 年, 月 and 日 may also end it.
std::size_t suffix_length(std::string_view text) {
  const auto wide = [](char c) { return static_cast<unsigned char>(c) >= 0x80; };
  const auto separates = [&](char c) { return wide(c) || std::string_view("-/:._ T").contains(c); };
  const std::size_t length = std::ranges::find_if_not(text, separates) - text.begin();
  if (field_at(text.substr(length)) != nullptr) return length;
  return std::ranges::find_if_not(text, wide) - text.begin();
}

DateFormat take_format(std::string_view& rest) {
  DateFormat format;
  rest = trimmed(rest);
  while (const auto* const spelling = field_at(rest)) {
    rest.remove_prefix(spelling->text.size());
    format.push_back({spelling->field, rest.substr(0, suffix_length(rest))});
    rest.remove_prefix(format.back().suffix.size());
  }
  return format;
}

// Refuses what Java's and strftime's users would read differently, rather than give them another value.
void check_format(const DateFormat& format, DateBase base) {
  if (format.empty())
    refuse_date("it has no date format", "the fields are yyyy, yy, mm, dd, hh24, mi and ss");
  bool after_hour = false;
  for (const auto& part : format) {
    if (base == DateBase::business_date && part.field > DateField::day) {
      refuse_date("a business date has no time of day", "$[...] gives the scheduled time");
    }
    if (part.field == DateField::bare_hour) refuse_date("hh does not name its clock", "write hh24 or hh12");
    if (part.field == DateField::month && after_hour) refuse_date("mm is the month", "minutes are mi");
    after_hour = part.field == DateField::hour24 || part.field == DateField::hour12;
  }
}

std::int64_t take_number(std::string_view& rest) {
  rest = trimmed(rest);
  const auto digits = rest.substr(0, rest.find_first_not_of("0123456789"));
  if (digits.empty()) refuse_date("the offset lacks a number", "an offset looks like -1, +7*2 or -1/24");
  if (digits.size() > 1 && digits.front() == '0') {
    refuse_date(fmt::format("\"{}\" may be an offset or fixed text", digits),
                "write an offset without the zero, and fixed text outside, as in ${yyyy-mm}-01");
  }
  std::int64_t number = 0;
  const auto result = std::from_chars(digits.data(), digits.data() + digits.size(), number);
  if (result.ec != std::errc() || number > largest_factor) refuse_distance();
  rest.remove_prefix(digits.size());
  return number;
}

// 7*2 or 15/24/60, times `scale`.
std::int64_t take_product(std::string_view& rest, std::int64_t scale) {
  std::int64_t numerator = take_number(rest);
  std::int64_t denominator = 1;
  for (bool times = false; (times = take_word(rest, "*")) || take_word(rest, "/");) {
    std::int64_t& side = times ? numerator : denominator;
    side *= take_number(rest);
    if (side > largest_factor) refuse_distance();
  }
  if (denominator == 0) refuse_date("the offset divides by zero");
  if (numerator * scale % denominator != 0) {
    refuse_date(scale == 1 ? "the offset is not a whole number"
                           : "the offset is not a whole number of seconds");
  }
  return numerator * scale / denominator;
}

// Any number of signed products, added to `sum`.
std::int64_t take_offset(std::string_view& rest, std::int64_t scale, std::int64_t sum = 0) {
  for (bool plus = false; (plus = take_word(rest, "+")) || take_word(rest, "-");) {
    sum += take_product(rest, scale) * (plus ? 1 : -1);
    if (std::abs(sum) > largest_factor * scale) refuse_distance();
  }
  return sum;
}

// What follows the format in add_months(yyyymmdd,-1).
std::int64_t take_month_count(std::string_view& rest) {
  if (take_word(rest, ",")) {
    const bool has_sign = trimmed(rest).find_first_of("+-") == 0;
    const std::int64_t first = has_sign ? 0 : take_product(rest, 1);
    const std::int64_t months = take_offset(rest, 1, first);
    if (take_word(rest, ")")) return months;
  }
  refuse_date("add_months takes a format and a number", "write $[add_months(yyyymmdd,-1)]");
}

std::chrono::sys_seconds shifted(BizDate date, std::int64_t months, std::chrono::seconds offset) {
  using namespace std::chrono;
  const year_month_day start(date.day());
  const std::int64_t index =
      (std::int64_t{static_cast<int>(start.year())} * 12) + static_cast<unsigned>(start.month()) - 1 + months;
  if (index < 12 || index / 12 > 10'000) refuse_distance();
  const year_month target = year(static_cast<int>(index / 12)) / static_cast<int>((index % 12) + 1);
  const sys_seconds time = sys_days(target / std::min(start.day(), (target / last).day())) + offset;
  if (time < sys_days(year(1) / 1 / 1) || time >= sys_days(year(10'000) / 1 / 1)) refuse_distance();
  return time;
}

std::int64_t field_value(DateField field, std::chrono::sys_seconds time) {
  const auto midnight = std::chrono::floor<std::chrono::days>(time);
  const std::chrono::year_month_day date(midnight);
  const std::chrono::hh_mm_ss clock(time - midnight);
  switch (field) {
    case DateField::year:
      return static_cast<int>(date.year());
    case DateField::short_year:
      return static_cast<int>(date.year()) % 100;
    case DateField::month:
      return static_cast<unsigned>(date.month());
    case DateField::day:
      return static_cast<unsigned>(date.day());
    case DateField::hour24:
      return clock.hours().count();
    case DateField::hour12:
    case DateField::bare_hour:
      return std::chrono::make12(clock.hours()).count();
    case DateField::minute:
      return clock.minutes().count();
    case DateField::second:
      break;
  }
  return clock.seconds().count();
}

}  // namespace

bool opens_date_expression(std::string_view text) {
  if (take_word(text, "add_months")) return take_word(text, "(");
  if (take_format(text).empty()) return false;
  return text.empty() || text.find_first_of("+- ") == 0;
}

std::string evaluate_date_expression(std::string_view text, DateBase base, const ParameterScope& scope) {
  const bool adds_months = take_word(text, "add_months") && take_word(text, "(");
  const DateFormat format = take_format(text);
  check_format(format, base);
  std::int64_t months = adds_months ? take_month_count(text) : 0;

  std::chrono::seconds offset{};
  const DateField finest = std::ranges::max(format, {}, &FormatPart::field).field;
  if (base == DateBase::scheduled_time) {
    offset = scope.time_of_day + std::chrono::seconds(take_offset(text, seconds_a_day));
  } else if (finest == DateField::day) {
    offset = std::chrono::seconds(take_offset(text, 1) * seconds_a_day);
  } else {
    months += take_offset(text, 1) * (finest == DateField::month ? 1 : 12);
  }
  if (!trimmed(text).empty()) {
    refuse_date(fmt::format("\"{}\" is neither a field nor an offset", trimmed(text)),
                "the fields are yyyy, yy, mm, dd, hh24, mi and ss; put fixed text outside the brackets");
  }

  const auto time = shifted(base == DateBase::scheduled_time ? scope.date + 1 : scope.date, months, offset);
  std::string result;
  for (const auto& [field, suffix] : format) {
    result += fmt::format("{:0{}}{}", field_value(field, time), field == DateField::year ? 4 : 2, suffix);
  }
  return result;
}

}  // namespace daysync

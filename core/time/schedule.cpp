#include "core/time/schedule.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <optional>
#include <vector>

#include "core/error.hpp"
#include "core/text.hpp"

namespace daysync {
namespace {

constexpr std::array<std::string_view, 7> weekday_names{"sunday",   "monday", "tuesday", "wednesday",
                                                        "thursday", "friday", "saturday"};
constexpr std::string_view schedule_forms =
    R"(write "00:30", "mon,thu 00:30", "mon-fri 00:30", "1,last 00:30", "manual" or "once")";

std::vector<std::string_view> split_at(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> parts;
  for (auto end = text.find_first_of(separators); end != std::string_view::npos;
       end = text.find_first_of(separators)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

std::optional<int> two_digit_number(std::string_view word) {
  if (word.empty() || word.size() > 2 || word.find_first_not_of("0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  return std::stoi(std::string(word));
}

std::optional<int> weekday_of(std::string_view word) {
  const auto* const name =
      std::ranges::find_if(weekday_names, [&](std::string_view full) { return full.starts_with(word); });
  if (word.size() < 3 || name == weekday_names.end()) return std::nullopt;
  return static_cast<int>(name - weekday_names.begin());
}

class ScheduleReader {
 public:
  explicit ScheduleReader(std::string_view text) : text_(trimmed(text)) {}

  Schedule read() {
    const std::string lower = lowercase(text_);
    if (lower == "manual") return {.kind = Schedule::Kind::manual};
    if (lower == "once") return {.kind = Schedule::Kind::once};
    if (lower.find_first_of("*?@") != std::string::npos) refuse("cron expressions are not supported");
    for (const auto word : split_at(lower, ", \t\r\n")) read_word(word);

    const bool by_weekday = schedule_.weekdays.any();
    const bool by_month_day = schedule_.month_days.any();
    if (by_weekday && by_month_day) refuse("it mixes weekdays with days of the month");
    if (daily_ && (by_weekday || by_month_day)) refuse("it is daily, but also names days");
    // A lone "2" may as well be meant as an hour.
    if (!has_time_ && !by_weekday && !daily_) refuse("it has no time of day");
    return schedule_;
  }

 private:
  [[noreturn]] void refuse(std::string_view cause, std::string_view hint = schedule_forms) const {
    throw Error(ErrorCode::config, fmt::format("\"{}\" is not a schedule: {}", text_, cause),
                std::string(hint));
  }

  void read_word(std::string_view word) {
    if (word.empty() || word == "every" || word == "at" || word == "on" || word == "and") return;
    if (word.ends_with("am") || word.ends_with("pm")) {
      refuse("times are on the 24-hour clock", R"(write "02:30" for 2:30 am, and "14:30" for 2:30 pm)");
    }
    if (word == "daily" || word == "day") {
      daily_ = true;
    } else if (word == "last") {
      schedule_.month_days.set(0);
    } else if (word.contains(':')) {
      read_time(word);
    } else {
      read_days(word == "weekdays" ? "mon-fri" : word);
    }
  }

  void read_time(std::string_view word) {
    if (has_time_) refuse("it has two times, and a node runs once a day");
    has_time_ = true;
    const auto parts = split_at(word, ":");
    const auto sixtieths = [](std::string_view part) {
      return part.size() == 2 ? two_digit_number(part).value_or(60) : 60;
    };
    const int hour = two_digit_number(parts[0]).value_or(60);
    const int minute = sixtieths(parts[1]);
    const int second = parts.size() == 3 ? sixtieths(parts[2]) : 0;
    if (hour == 24 && minute < 60) {
      refuse("hours go from 00 to 23",
             fmt::format("write \"00:{:02}\"; a date runs on the day after it in any case", minute));
    }
    if (parts.size() > 3 || hour > 23 || minute > 59 || second > 59) {
      refuse(fmt::format("\"{}\" is not a time from 00:00 to 23:59:59", word));
    }
    schedule_.time_of_day = std::chrono::seconds((((hour * 60) + minute) * 60) + second);
  }

  // One day, or a range of them.
  void read_days(std::string_view word) {
    const auto dash = word.find('-');
    const auto first = word.substr(0, dash);
    const auto last = dash == std::string_view::npos ? first : word.substr(dash + 1);
    if (const auto from = weekday_of(first), to = weekday_of(last); from && to) {
      for (int day = *from; day != *to; day = (day + 1) % 7) schedule_.weekdays.set(day);
      schedule_.weekdays.set(*to);
      return;
    }
    const int from = two_digit_number(first).value_or(0);
    const int to = two_digit_number(last).value_or(0);
    if (from < 1 || from > to || to > 31) {
      refuse(fmt::format("\"{}\" is not a time, a weekday or a day of the month", word));
    }
    for (int day = from; day <= to; ++day) schedule_.month_days.set(day);
  }

  std::string_view text_;
  Schedule schedule_;
  bool has_time_ = false;
  bool daily_ = false;
};

}  // namespace

Schedule Schedule::parse(std::string_view text) {
  return ScheduleReader(text).read();
}

std::string Schedule::text() const {
  if (kind != Kind::recurring) return once() ? "once" : "manual";
  std::string result;
  for (std::size_t day = 1; day <= 7; ++day) {
    if (weekdays[day % 7]) result.append(weekday_names[day % 7].substr(0, 3)).append(",");
  }
  for (std::size_t day = 1; day < month_days.size(); ++day) {
    if (month_days[day]) result += fmt::format("{},", day);
  }
  if (month_days[0]) result += "last,";
  if (!result.empty()) result.back() = ' ';

  const std::chrono::hh_mm_ss time(time_of_day);
  result += fmt::format("{:02}:{:02}", time.hours().count(), time.minutes().count());
  if (time.seconds().count() != 0) result += fmt::format(":{:02}", time.seconds().count());
  return result;
}

bool Schedule::is_off_day(BizDate date) const {
  if (weekdays.none() && month_days.none()) return false;
  const auto day_of_month = [](BizDate day) {
    return static_cast<unsigned>(std::chrono::year_month_day(day.day()).day());
  };
  const BizDate run_day = date + 1;
  return !weekdays[std::chrono::weekday(run_day.day()).c_encoding()] && !month_days[day_of_month(run_day)] &&
         (!month_days[0] || day_of_month(run_day + 1) != 1);
}

BizDate Schedule::first_date_covered_by(BizDate date) const {
  while (is_off_day(date - 1)) date = date - 1;
  return date;
}

}  // namespace daysync

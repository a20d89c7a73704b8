#pragma once

#include <bitset>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "core/time/zone.hpp"

namespace daysync {

// When a node's dates fall due. Weekdays and days of the month name the day of the run, which is the day
// after the business date.
struct Schedule {
  enum class Kind : std::uint8_t { recurring, manual, once };

  Kind kind = Kind::recurring;
  std::chrono::seconds time_of_day = std::chrono::minutes(30);
  std::bitset<7> weekdays;     // bit 0 is Sunday
  std::bitset<32> month_days;  // bit 0 is the last day; with neither set, every day runs

  // Reads "00:30", "00:30:15", "mon,thu 00:30", "1,last 00:30", "manual" or "once". Throws Error.
  static Schedule parse(std::string_view text);
  std::string text() const;

  bool once() const { return kind == Kind::once; }
  bool manual() const { return kind == Kind::manual; }
  bool is_off_day(BizDate date) const;
  // The first of the off days that lead up to `date`; `date` itself if the day before it runs.
  BizDate first_date_covered_by(BizDate date) const;
  Instant due(BizDate date, const Zone& zone) const { return zone.instant_of(date + 1, time_of_day); }
};

}  // namespace daysync

#pragma once

#include <chrono>
#include <compare>
#include <optional>
#include <string>
#include <string_view>

namespace daysync {

// A business date: a day of the calendar, in no zone.
class BizDate {
 public:
  constexpr BizDate() = default;
  constexpr explicit BizDate(std::chrono::sys_days day) : day_(day) {}

  // Reads 20161114 or 2016-11-14. A day that the calendar lacks is no date.
  static std::optional<BizDate> parse(std::string_view text);

  std::string compact() const;  // 20161114
  std::string iso() const;      // 2016-11-14
  constexpr std::chrono::sys_days day() const { return day_; }

  constexpr BizDate operator+(int days) const { return BizDate(day_ + std::chrono::days(days)); }
  constexpr BizDate operator-(int days) const { return *this + -days; }
  constexpr int operator-(BizDate other) const { return static_cast<int>((day_ - other.day_).count()); }
  constexpr BizDate& operator++() { return *this = *this + 1; }
  constexpr auto operator<=>(const BizDate&) const = default;

 private:
  std::chrono::sys_days day_;
};

}  // namespace daysync

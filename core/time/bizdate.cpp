#include "core/time/bizdate.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace daysync {
namespace {

std::string format_date(std::chrono::year_month_day date, std::string_view separator) {
  return fmt::format("{:04}{}{:02}{}{:02}", static_cast<int>(date.year()), separator,
                     static_cast<unsigned>(date.month()), separator, static_cast<unsigned>(date.day()));
}

}  // namespace

std::optional<BizDate> BizDate::parse(std::string_view text) {
  std::string digits(text);
  if (digits.size() == 10 && digits[4] == '-' && digits[7] == '-') digits.erase(7, 1).erase(4, 1);
  if (digits.size() != 8 || !std::ranges::all_of(digits, [](char c) { return c >= '0' && c <= '9'; })) {
    return std::nullopt;
  }
  const int number = std::stoi(digits);
  const auto date = std::chrono::year(number / 10000) / (number / 100 % 100) / (number % 100);
  if (!date.ok() || date.year() < std::chrono::year(1)) return std::nullopt;
  return BizDate(date);
}

std::string BizDate::compact() const {
  return format_date(day_, "");
}

std::string BizDate::iso() const {
  return format_date(day_, "-");
}

}  // namespace daysync

#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "core/config/parameters.hpp"

namespace daysync {

// What a date expression is reckoned from: ${...} from the business date, $[...] from the scheduled time.
enum class DateBase : std::uint8_t { business_date, scheduled_time };

// Whether `text` opens with a whole date format or with add_months(, and so cannot be meant as a name.
bool opens_date_expression(std::string_view text);

// The value of a format with an optional offset, such as `yyyy-mm-dd-7*1` or `add_months(yyyymmdd,-1)`.
// Throws Error, whose message is the bare cause.
std::string evaluate_date_expression(std::string_view text, DateBase base, const ParameterScope& scope);

}  // namespace daysync

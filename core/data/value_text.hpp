#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/data/value.hpp"

namespace daysync {

// Appends the one text form of a value that is not NULL: true, 12.50, the shortest digits that read back as
// the same float, 2016-11-14, 2016-11-14 10:00:00.5, 2016-11-14 02:00:00+00:00, 0044-03-15 BC, infinity,
// -838:59:59. Text and binary are appended as they are.
void append_text(std::string& out, Value value);

// Two lower-case digits a byte.
std::string hex_digits(std::string_view bytes);

// For messages: NULL, 12, 'it''s', x'00ff'. Always valid UTF-8 on one line, and cut short when long.
std::string display(Value value);

// For messages: uid=7, region='eu'. `names` are those of the row's first values.
std::string display_key(std::span<const std::string> names, std::span<const Value> row);

// Reads an ISO date or time as a date, a timestamp or, if it has an offset, an instant. Strict about the
// calendar.
std::optional<Value> parse_time_value(std::string_view text);

// Reads a duration or a time of day, such as -838:59:59.5 or 10:30.
std::optional<Value> parse_duration_value(std::string_view text);

}  // namespace daysync

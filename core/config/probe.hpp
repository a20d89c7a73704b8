#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <string_view>

#include "core/config/config.hpp"

// What parameters come to is learned at load by expanding them for a few dates.
namespace daysync {

inline constexpr BizDate probe_date{std::chrono::year(2021) / 3 / 15};
inline constexpr BizDate distant_probe_date = probe_date + 397;  // another day, month and year
// The next day, and the same day a month and a year on: a format that lacks a field repeats among these.
inline constexpr std::array probe_dates{probe_date, probe_date + 1, probe_date + 31, probe_date + 365};

// These throw Error for a bad parameter.
bool varies_with_date(const Node& node, std::string_view text);
// Whether `where` selects only the date's own rows, through a day filter.
bool has_moving_day_filter(const Node& node, const Dialect& dialect);
// Whether one run can take several days' rows: it has a cursor or a moving day filter, and nothing else that
// picks its rows depends on the date.
bool can_reach_back(const Node& node, const Dialect& dialect);
// Whether the node writes something, and no two of its dates write the same slice.
bool writes_one_slice_a_date(const Node& node);

// The length of the ${...}, $<...> or $[...] that `text` begins with, or 0.
std::size_t parameter_length(std::string_view text);

}  // namespace daysync

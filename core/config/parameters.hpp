#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>

#include "core/time/bizdate.hpp"

namespace daysync {

using Params = std::map<std::string, std::string, std::less<>>;

// All that a parameter's value can depend on. There is no clock in it.
struct ParameterScope {
  BizDate date;
  std::chrono::seconds time_of_day;  // the scheduled time, on the day after `date`
  const Params* params = nullptr;
};

enum class UnknownParameter : std::uint8_t { refuse, leave };

// Limits on `params` that are written in terms of each other.
constexpr std::size_t max_parameter_depth = 32;
constexpr std::size_t max_parameter_growth = std::size_t{16} << 20;  // bytes that one expansion may insert

// Replaces ${...}, $<...> and $[...]. A `$` that opens nothing like a parameter is text, as in $1, $$, '$.a'
// and '$[0]'; ${dollar} gives one anywhere, so ${dollar}{x} is the text ${x}. `params` go before the built-in
// names. As in DataWorks, ${bizmonth} is the last month that has ended by the day of the run.
//
// Throws Error for a malformed parameter, a cycle among `params`, a limit passed or, unless told to leave it,
// an unknown name.
std::string expand_parameters(std::string_view text, const ParameterScope& scope,
                              UnknownParameter unknown = UnknownParameter::refuse);

}  // namespace daysync

#pragma once

#include <chrono>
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

// Throws Error for a malformed parameter, a cycle among `params` or, unless told to leave it, an unknown
// name.
std::string expand_parameters(std::string_view text, const ParameterScope& scope,
                              UnknownParameter unknown = UnknownParameter::refuse);

}  // namespace daysync

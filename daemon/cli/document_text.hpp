#pragma once

#include <cstdint>
#include <initializer_list>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "daemon/json.hpp"

// The pieces that replies are put into words with.
namespace daysync {

// Empty for null.
std::string field(const Json& object, const char* name);
std::string joined(const Json& names);
// "a, b, c, d, e and 295 more".
std::string some_of(const std::vector<std::string>& names);
std::string counted(const Json& count, std::string_view noun);
// 1,234,567.
std::string with_commas(std::int64_t number);
std::string duration_text(const Json& seconds);
// "users 20161114".
std::string key_of(const Json& instance);
std::string hint_line(const Json& object, std::string_view indent = "");
// "2 failed, 298 succeeded.", as a line.
std::string counts_line(const std::map<std::string, int>& counts);
// Those that are not empty, with a blank line between.
std::string paragraphs(std::initializer_list<std::string> parts);

}  // namespace daysync

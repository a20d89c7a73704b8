#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "core/sql/dialect.hpp"
#include "core/time/bizdate.hpp"

namespace daysync {

// One `date_format(optime,'%Y%m%d')=20161114` in a condition, or its to_char or strftime spelling.
struct DayFilter {
  std::size_t begin = 0;  // the comparison is [begin, end) of the condition
  std::size_t end = 0;
  std::string column;       // SQL: as written, but for backticks that the engine does not read
  std::string column_name;  // without quotes or qualifier
  BizDate date;
  bool conjunct = false;  // it is only ANDed with the rest, so no row outside the day is selected
};

// Finds the comparisons that can be swapped for a range with no change of meaning, in a condition whose
// parameters are expanded. It looks neither into subqueries nor at anything that it is unsure of.
std::vector<DayFilter> find_day_filters(std::string_view condition, const Dialect& dialect);

}  // namespace daysync

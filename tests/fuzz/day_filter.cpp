#include "core/sql/day_filter.hpp"

#include <algorithm>

#include "core/sql/statements.hpp"
#include "tests/fuzz/fuzz.hpp"
#include "tests/parsers/fixtures.hpp"

namespace daysync {
namespace {

void check_day_filters(std::string_view condition, const Dialect& dialect) {
  const auto filters = find_day_filters(condition, dialect);
  std::string rest;
  std::size_t done = 0;
  for (const DayFilter& filter : filters) {
    require(done <= filter.begin && filter.begin < filter.end && filter.end <= condition.size(),
            "filters are in order, apart, and inside the condition");
    const auto alone = find_day_filters(condition.substr(filter.begin, filter.end - filter.begin), dialect);
    require(alone.size() == 1 && alone[0].conjunct && alone[0].date == filter.date &&
                alone[0].column_name == filter.column_name,
            "a filter means the same when it stands alone");
    const auto column = find_day_filters("to_char( " + filter.column + " ,'YYYYMMDD')=20161114", dialect);
    require(column.size() == 1 && column[0].column_name == filter.column_name,
            "its column is SQL for its name");
    rest.append(condition.substr(done, filter.begin - done)).append("(1)");
    done = filter.end;
  }
  if (filters.empty()) return;
  require(find_day_filters(rest.append(condition.substr(done)), dialect).empty(), "one pass finds them all");

  if (!dialect.backtick_names && condition.find('`') != std::string_view::npos) return;
  const auto fragment = unless_refused([&] { return as_fragment(condition, dialect); });
  if (!fragment) return;
  const auto ored = find_day_filters("(" + *fragment + ") or x", dialect);
  require(ored.size() == filters.size() && std::ranges::none_of(ored, &DayFilter::conjunct),
          "under OR the same filters are found, and none is a conjunct");
}

}  // namespace
}  // namespace daysync

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace daysync;
  for (const auto& dialect : {mysql_sql, postgres_sql, sqlite_sql})
    check_day_filters(as_text(data, size), dialect);
  return 0;
}

#include "core/config/probe.hpp"

#include <map>
#include <ranges>
#include <utility>
#include <vector>

#include "core/sql/day_filter.hpp"
#include "core/sql/statements.hpp"

namespace daysync {
namespace {

std::string condition_on(const Node& node, const Dialect& dialect, BizDate date) {
  return node.where.empty() ? "" : as_fragment(node.expand(node.where, date), dialect);
}

std::vector<DayFilter> moving_day_filters(const Node& node, const Dialect& dialect, BizDate date) {
  const auto today = find_day_filters(condition_on(node, dialect, date), dialect);
  const auto tomorrow = find_day_filters(condition_on(node, dialect, date + 1), dialect);
  std::vector<DayFilter> moving;
  for (std::size_t i = 0; i < today.size() && today.size() == tomorrow.size(); ++i) {
    if (today[i].conjunct && tomorrow[i].date - today[i].date == 1) moving.push_back(today[i]);
  }
  return moving;
}

}  // namespace

bool varies_with_date(const Node& node, std::string_view text) {
  if (!text.contains('$')) return false;
  return node.expand(text, probe_date) != node.expand(text, distant_probe_date);
}

bool has_moving_day_filter(const Node& node, const Dialect& dialect) {
  return !moving_day_filters(node, dialect, probe_date).empty();
}

bool can_reach_back(const Node& node, const Dialect& dialect) {
  if (node.cursor.empty() && !has_moving_day_filter(node, dialect)) return false;
  const auto other_conditions = [&](BizDate date) {
    auto condition = condition_on(node, dialect, date);
    const auto filters = moving_day_filters(node, dialect, date);
    for (const auto& last : std::views::reverse(filters)) condition.erase(last.begin, last.end - last.begin);
    return condition;
  };
  return other_conditions(probe_date) == other_conditions(distant_probe_date) &&
         !varies_with_date(node, node.query) && !varies_with_date(node, node.from.slice.table.text());
}

bool writes_one_slice_a_date(const Node& node) {
  std::vector<BizDate> dates(probe_dates.begin(), probe_dates.end());
  // One statement may write what another wrote some days before.
  for (int days = 2; node.writes.size() > 1 && days < 31; ++days) dates.push_back(probe_date + days);
  std::map<Slice, BizDate> written;
  for (const auto date : dates) {
    for (const auto& target : node.writes) {
      if (written.try_emplace(node.expand(target.slice, date), date).first->second != date) return false;
    }
  }
  return !written.empty();
}

std::size_t parameter_length(std::string_view text) {
  constexpr std::string_view openers = "{<[";
  constexpr std::string_view closers = "}>]";
  constexpr std::size_t longest = 256;
  if (text.size() < 2 || text[0] != '$' || !openers.contains(text[1])) return 0;
  const auto end = text.substr(0, longest).find(closers[openers.find(text[1])]);
  return end == std::string_view::npos ? 0 : end + 1;
}

}  // namespace daysync

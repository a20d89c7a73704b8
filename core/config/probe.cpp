#include "core/config/probe.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include "core/sql/day_filter.hpp"
#include "core/sql/statements.hpp"

namespace daysync {

bool varies_with_date(const Node& node, std::string_view text) {
  if (text.find('$') == std::string_view::npos) return false;
  const auto first = node.expand(text, probe_date);
  return first != node.expand(text, probe_date + 365 + 32);  // every field of the date differs
}

bool has_moving_day_filter(const Node& node, const Dialect& dialect) {
  if (node.where.empty()) return false;
  const auto filters = [&](BizDate date) {
    return find_day_filters(as_fragment(node.expand(node.where, date), dialect), dialect);
  };
  const auto today = filters(probe_date);
  const auto tomorrow = filters(probe_date + 1);
  for (std::size_t i = 0; i < std::min(today.size(), tomorrow.size()); ++i) {
    if (today[i].conjunct && tomorrow[i].date - today[i].date == 1) return true;
  }
  return false;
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
  if (text.size() < 2 || text[0] != '$' || openers.find(text[1]) == std::string_view::npos) return 0;
  const auto end = text.substr(0, longest).find(closers[openers.find(text[1])]);
  return end == std::string_view::npos ? 0 : end + 1;
}

}  // namespace daysync

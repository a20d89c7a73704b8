#include "daemon/cli/table.hpp"

#include <algorithm>

#include "daemon/system/terminal_text.hpp"

namespace daysync {

void TextTable::add(std::vector<std::string> cells) {
  for (std::string& cell : cells) cell = printable_line(cell);
  rows_.push_back(std::move(cells));
}

std::string TextTable::text() const {
  if (rows_.size() == 1) return "";
  const std::vector<std::string>& headings = rows_.front();
  std::vector<std::size_t> widths(headings.size());
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column + 1 < widths.size(); ++column) {
      widths[column] = std::max(widths[column], display_width(row[column]));
    }
  }
  std::string text;
  for (const auto& row : rows_) {
    for (std::size_t column = 0; column + 1 < widths.size(); ++column) {
      const std::string& heading = headings[column];
      const bool to_right = heading == "ROWS" || heading == "RUN" || heading == "TRY" || heading == "TOOK";
      const std::size_t padding = widths[column] - display_width(row[column]);
      text.append(to_right ? padding : 0, ' ').append(row[column]).append((to_right ? 0 : padding) + 2, ' ');
    }
    text += row.back();
    text.erase(text.find_last_not_of(' ') + 1);
    text += '\n';
  }
  return text;
}

}  // namespace daysync

#pragma once

#include <string>
#include <vector>

namespace daysync {

// Columns for a terminal, aligned whatever the script.
class TextTable {
 public:
  // Those named ROWS, RUN, TRY and TOOK are aligned to the right.
  explicit TextTable(std::vector<std::string> headings) { add(std::move(headings)); }
  void add(std::vector<std::string> cells);
  // Empty if no row was added.
  std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace daysync

#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/data/slice.hpp"

// Reads how tables and partitions are named. Parameters stay as written. Each function throws Error(config).
namespace daysync {

struct PathPart {
  std::string text;
  bool quoted = false;    // so it means itself, and only in this case
  bool wildcard = false;  // it has * or ?
};
using TablePath = std::vector<PathPart>;

// The paths that `text` stands for: one, or one for each number in its ranges such as [00-15].
std::vector<TablePath> parse_table_paths(std::string_view text);
// The one to three parts of connection.schema.table, without their quotes.
std::vector<std::string> parse_table_path(std::string_view text);

// ds=1, a=1,b=2 or a=1/b=2; a value may be in quotes.
Partition parse_partition(std::string_view text);

}  // namespace daysync

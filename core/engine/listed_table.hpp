#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/data/slice.hpp"

namespace daysync {

struct TableScope {
  // Empty: wherever a name with no schema is looked for. Nothing: every schema but the engine's own.
  std::optional<std::string> schema = "";
  std::string name;  // empty: any
};

// What a source's catalogue says of a table.
struct ListedTable {
  TableName name;     // with its schema, if the engine has them
  bool view = false;  // or anything else that has no rows of its own
  std::vector<std::string> columns;
  bool has_primary_key = false;
  std::vector<std::string> indexed;  // the columns that an index begins with
  std::string stamp;                 // a column that the server evidently sets to the time at every update
};

}  // namespace daysync

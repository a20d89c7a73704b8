#pragma once

#include <optional>
#include <string>
#include <vector>

#include "daemon/import/job_reader.hpp"

namespace daysync::datax {

struct MappedColumn {
  std::string name;
  std::string expression;  // empty: the source's column of that name
  std::optional<std::string> constant;
};

struct ColumnMap {
  std::vector<MappedColumn> columns;
  bool implied = false;  // the node gives just these without being told
};

// A job pairs columns by position, and a node by name. `targets` is empty for all of the table's. May wrap
// the query.
ColumnMap map_columns(Extract& extract, const std::vector<std::string>& targets, const JobValue& origin,
                      JobContext& job);

}  // namespace daysync::datax

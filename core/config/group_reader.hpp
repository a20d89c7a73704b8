#pragma once

#include <vector>

#include "core/config/fields.hpp"
#include "core/config/table_group.hpp"

namespace daysync {

// Whether an entry of `nodes` asks for one node a table: its `to` has ${table}, which is none of its params
// unless `from` has a wildcard.
bool is_group(Fields& fields, const Node& node, const std::vector<TablePath>& from);

// Reads `exclude` too. Throws Error(config) for a fault in `from`. The target is left for set_group_target().
TableGroup read_group(Fields& fields, const Node& node, const std::vector<TablePath>& from);
// Throws Error(config).
void set_group_target(TableGroup& group, TableName to);

}  // namespace daysync

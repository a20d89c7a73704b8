#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "core/engine/warehouse.hpp"
#include "core/relational/sql_session.hpp"

// The primitives of a SQL warehouse that change rows in place. None needs a unique index, and none touches a
// row outside `target`, which may be the plan's slice or a staging table.
namespace daysync {

std::vector<Column> key_columns(const DraftPlan& plan);

// These two return the number of rows.
std::int64_t delete_slice(SqlSession& session, const Slice& target);
// Adds the result of `select`, by position, with the partition's values beside it.
std::int64_t insert_into_slice(SqlSession& session, const Slice& target, std::span<const std::string> columns,
                               const std::string& select);

// Draft::fold(). `newest` is a bracketed select_newest(), or a table that holds its result; it is read twice.
FoldCounts fold_into_slice(SqlSession& session, const Slice& target, const std::string& newest,
                           const DraftPlan& plan, const MergeRule& rule);

// SQL for what tells apart the values of a column that the engine finds equal, such as 0 and -0, and is never
// NULL for one of them. Empty if the type has no such values.
using TieBreak = std::string (*)(const std::string& value, const ColumnType& type);

// What follows DELETE FROM in each statement of Draft::remove(), for all the keys at once. `keys` is a table
// with the columns of `plan.key`, in which NULL matches NULL. Keys with no NULL come last.
std::vector<std::string> rows_to_remove(SqlSession& session, const Slice& target, const TableName& keys,
                                        const DraftPlan& plan, TieBreak tie_break);

}  // namespace daysync

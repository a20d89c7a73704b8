#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/engine/warehouse.hpp"
#include "core/relational/sql_session.hpp"

// The primitives of a SQL warehouse that need only SELECT. A Slice here may as well be a staging table.
namespace daysync {

// "a", "b"
std::string quoted_list(const Dialect& dialect, std::span<const std::string> names);
// "ds" = '20161114' AND ..., its columns prefixed with `alias` if there is one; always true for no partition.
std::string partition_condition(const Dialect& dialect, const Partition& partition,
                                std::string_view alias = {});
// What follows FROM in a statement with no other condition: "t" WHERE "ds" = '20161114'.
std::string slice_rows(const Dialect& dialect, const Slice& slice);
// What can follow FROM anywhere: the table, or a bracketed SELECT of its partition under the table's name.
std::string slice_relation(const Dialect& dialect, const Slice& slice);
// The SELECT for Warehouse::read().
std::string select_slice(const Dialect& dialect, const Slice& slice, std::span<const std::string> columns);
// What follows that SELECT for Warehouse::read_hinted().
std::string hint_clause(const Dialect& dialect, const Slice& slice, const RowHint& hint);

// Throws Error unless a slice that was replaced now has this many. A user's trigger can ignore a DELETE or
// INSERT.
void require_row_count(SqlSession& session, const Slice& slice, std::int64_t written);
std::int64_t count_slice(SqlSession& session, const Slice& slice, std::optional<std::int64_t> limit);

// Warehouse::find_key_fault(). `columns` are all of the table's.
std::optional<KeyFault> find_slice_key_fault(SqlSession& session, const Slice& slice,
                                             std::span<const Column> columns,
                                             std::span<const std::string> key, const std::string& version);

// A SELECT of the newest row of each key of an increment, as `plan.columns` and under their names.
// `columns` are all of the increment's.
std::string select_newest(const SqlSession& session, const Slice& increment, std::span<const Column> columns,
                          const DraftPlan& plan, const MergeRule& rule);

}  // namespace daysync

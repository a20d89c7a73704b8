#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/postgres/table.hpp"
#include "core/engine/warehouse.hpp"

namespace daysync::postgres {

// Warehouse::columns_for().
std::vector<Column> new_table_columns(Session& session, std::span<const Column> columns,
                                      const Partition& partition);

// "name" type, for each of `columns` and then as text for the partition's.
std::vector<std::string> column_definitions(std::span<const Column> columns, const Partition& partition = {});

// In a transaction or savepoint of its own, if it is missing.
void create_schema(Session& session, const std::string& schema);
// `clause` follows the columns.
void create_table(Session& session, const Slice& slice, std::span<const Column> columns,
                  std::string_view clause);

// The same plan, with every type as this server reports it.
DraftPlan with_stored_types(Session& session, DraftPlan plan);

// What is left to do of the plan's change, as another run may have done some of it. Throws Error if the table
// no longer fits the plan, or something keeps a column from being widened.
TableChange remaining_change(Session& session, const Table& table, const DraftPlan& plan);
// Makes that change, under change_briefly(), and returns the table as it then is.
Table fit_table(Session& session, const DraftPlan& plan);

}  // namespace daysync::postgres

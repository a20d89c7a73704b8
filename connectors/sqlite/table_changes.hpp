#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/sqlite/session.hpp"

namespace daysync::sqlite {

// Warehouse::columns_for().
std::vector<Column> new_table_columns(std::span<const Column> columns, const Partition& partition);

// Makes the change, sees that the table can hold the partition, and indexes that.
void prepare_table(Session& session, const Slice& slice, const TableChange& change);

// Gives columns new types. Their values, the other columns, and constraints, indexes, triggers and views
// stay.
void retype_columns(Session& session, const TableName& table, std::span<const Column> changed);

// Indexes the partition's columns and then the key as it is compared, unless the table has that index.
void index_slice(Session& session, const Slice& slice, std::span<const Column> key);

}  // namespace daysync::sqlite

#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/sqlite/database.hpp"
#include "core/data/column.hpp"
#include "core/data/slice.hpp"

namespace daysync::sqlite {

// Throws Error if the name has a schema other than `main`, the file itself.
void require_own_schema(const TableName& table);

// The columns of a table or view, with their warehouse types; none if there is no such table.
std::vector<Column> table_columns(const Database& database, const std::string& table);
std::vector<std::string> primary_key(const Database& database, const std::string& table);

}  // namespace daysync::sqlite

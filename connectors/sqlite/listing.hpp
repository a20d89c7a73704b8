#pragma once

#include <vector>

#include "connectors/sqlite/database.hpp"
#include "core/engine/listed_table.hpp"

namespace daysync::sqlite {

// As Source::list_tables().
std::vector<ListedTable> list_tables(const Database& database, const TableScope& scope);

}  // namespace daysync::sqlite

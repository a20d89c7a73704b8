#pragma once

#include <vector>

#include "connectors/postgres/session.hpp"
#include "core/engine/listed_table.hpp"

namespace daysync::postgres {

// As Source::list_tables().
std::vector<ListedTable> list_tables(Session& session, const TableScope& scope);

}  // namespace daysync::postgres

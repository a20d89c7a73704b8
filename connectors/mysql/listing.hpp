#pragma once

#include <vector>

#include "connectors/mysql/session.hpp"
#include "core/engine/listed_table.hpp"

namespace daysync::mysql {

// As Source::list_tables().
std::vector<ListedTable> list_tables(Session& session, const TableScope& scope);

}  // namespace daysync::mysql

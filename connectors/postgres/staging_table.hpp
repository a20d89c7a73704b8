#pragma once

#include <string>
#include <vector>

#include "connectors/postgres/table.hpp"
#include "core/engine/warehouse.hpp"

namespace daysync::postgres {

// The statements that make a staging table which can be attached to its parent at once.
struct StagingStatements {
  std::vector<std::string> before_load;
  std::vector<std::string> after_load;
};

// Written from the catalogue, since LIKE would keep the parent locked, and other dates from being swapped in,
// for the length of the load. `parent` is null if there is none yet.
StagingStatements staging_statements(Session& session, const TableName& staging, const DraftPlan& plan,
                                     const Table* parent);

}  // namespace daysync::postgres

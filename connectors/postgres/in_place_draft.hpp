#pragma once

#include <memory>

#include "connectors/postgres/partitions.hpp"
#include "connectors/postgres/warehouse_session.hpp"
#include "core/engine/warehouse.hpp"

namespace daysync::postgres {

// A draft that changes the table's own rows, in one transaction.
std::unique_ptr<Draft> in_place_draft(WarehouseSession& session, DraftPlan plan, Table table,
                                      const Placement& placement);

}  // namespace daysync::postgres

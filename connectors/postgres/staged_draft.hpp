#pragma once

#include <memory>

#include "connectors/postgres/table.hpp"
#include "connectors/postgres/warehouse_session.hpp"
#include "core/engine/warehouse.hpp"

namespace daysync::postgres {

// A draft in a table of its own, which a short transaction then makes the slice's partition, or the table
// itself. `parent` is the table that it will be attached to, or null if there is none yet.
std::unique_ptr<Draft> staged_draft(WarehouseSession& session, DraftPlan plan, const Table* parent);

}  // namespace daysync::postgres

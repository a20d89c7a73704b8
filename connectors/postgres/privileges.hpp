#pragma once

#include "connectors/postgres/warehouse_session.hpp"

namespace daysync::postgres {

// As Warehouse::require_writable(), for a resolved name.
void require_privileges(WarehouseSession& session, const TableName& table);

}  // namespace daysync::postgres

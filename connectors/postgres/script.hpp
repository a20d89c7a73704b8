#pragma once

#include <memory>

#include "connectors/postgres/warehouse_session.hpp"
#include "core/engine/warehouse.hpp"

namespace daysync::postgres {

std::unique_ptr<Script> open_script(WarehouseSession& session);

}  // namespace daysync::postgres

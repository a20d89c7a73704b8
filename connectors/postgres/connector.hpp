#pragma once

#include "core/engine/connector.hpp"

namespace daysync {

// PostgreSQL 12 and later, as a source and as a warehouse.
const Connector& postgres_connector();

}  // namespace daysync

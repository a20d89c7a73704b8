#pragma once

#include "core/engine/connector.hpp"

namespace daysync {

// MySQL 5.7 and later, MariaDB, and the services that run them, as a source.
const Connector& mysql_connector();

}  // namespace daysync

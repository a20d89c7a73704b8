#pragma once

#include "core/engine/connector.hpp"

namespace daysync {

const Connector& sqlite_connector();

}  // namespace daysync

#pragma once

#include <span>

#include "core/engine/connector.hpp"

namespace daysync {

// Every engine that this binary can talk to.
std::span<const Connector* const> all_connectors();

}  // namespace daysync

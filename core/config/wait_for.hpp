#pragma once

#include "core/config/connections.hpp"

namespace daysync {

// Reads `wait_for` of a node or of `defaults`, in place of any that the node had.
void read_wait_for(Fields& fields, const ConnectionReader& connections, Node& node);

// Once the node's own connections are known: picks the one to ask, and checks the query for it.
void settle_wait_for(Fields& fields, const ConnectionReader& connections, Node& node);

}  // namespace daysync

#pragma once

#include <vector>

#include "core/config/node_draft.hpp"

namespace daysync {

// Reports unknown nodes, cycles and writers that disagree. If there is no problem at all, puts parents before
// children and fills in each node's links. `complete` is false if some nodes could not be read.
void link_nodes(std::vector<NodeDraft>& drafts, bool complete, Problems& problems);

}  // namespace daysync

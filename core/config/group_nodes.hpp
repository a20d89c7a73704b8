#pragma once

#include <vector>

#include "core/config/catalog.hpp"
#include "core/config/node_draft.hpp"

namespace daysync {

// The drafts with each group's nodes in its place, also where `after` names it. What a source holds never
// makes a problem of the file: a table that cannot be copied gets a node with an obstacle, and a remark. A
// group with no table is one such node, under its own name, so that it cannot pass for a success. The catalog
// has a listing for every group.
std::vector<NodeDraft> make_group_nodes(const std::vector<NodeDraft>& entries, const Catalog& catalog,
                                        std::vector<TableRemark>& remarks, Problems& problems);

}  // namespace daysync

#pragma once

#include "core/config/fields.hpp"
#include "core/config/node_draft.hpp"

namespace daysync {

// Null where the node has no such end, or it has a problem.
struct NodeEnds {
  const Connection* from = nullptr;
  const Connection* to = nullptr;
};

// Reports keys that are missing or do not fit together, and SQL or parameters that would fail on any date.
// Drops the defaults for which the node has no use.
void apply_node_rules(Fields& fields, const NodeEnds& ends, NodeDraft& draft);

// Throws Error.
void check_partition_values(const Node& node);

}  // namespace daysync

#pragma once

#include "core/job/recipe.hpp"

namespace daysync {

// Guarantee 8. Drops the node's partitions of a table that were last written more than `lifecycle` days ago.
void expire_partitions(const Work& work, const TableName& name, int lifecycle);

}  // namespace daysync

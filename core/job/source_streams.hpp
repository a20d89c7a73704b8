#pragma once

#include <memory>
#include <vector>

#include "core/job/recipe.hpp"
#include "core/job/source_query.hpp"

namespace daysync {

// Readers that between them give each row of the query once, as of one moment. There are as many as the
// node's `streams` if the table can be split and the source can share a snapshot; otherwise one, and the log
// says why. Each may be read on a thread of its own.
std::vector<std::unique_ptr<RowReader>> open_streams(const Work& work, Source& source,
                                                     const SourceQuery& query);

}  // namespace daysync

#pragma once

#include <span>

#include "core/job/recipe.hpp"
#include "core/job/table_record.hpp"

namespace daysync {

// Guarantee 7. Plans a draft of `slice` whose columns are parallel to `incoming`, matched by name. New
// columns are added. Types are widened only in a table that daysync made; elsewhere each value must fit the
// type that is there.
DraftPlan plan_draft(const Work& work, const TableRecord& table, const Slice& slice,
                     std::span<const Column> incoming);

}  // namespace daysync

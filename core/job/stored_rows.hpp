#pragma once

#include <functional>
#include <span>

#include "core/job/recipe.hpp"

namespace daysync {

using TakeRow = std::function<void(std::span<const Value>)>;

// Gives `take` each row of a slice as it will be once the plan has changed its table: NULL in a new column,
// and a widened one in its new type. Rows have the plan's columns at `positions`. Returns their number.
std::int64_t read_stored_rows(const Work& work, const DraftPlan& plan, const Slice& slice,
                              std::span<const std::size_t> positions, const TakeRow& take,
                              const RowHint* hint = nullptr);

}  // namespace daysync

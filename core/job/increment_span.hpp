#pragma once

#include <variant>

#include "core/job/recipe.hpp"
#include "core/job/source_query.hpp"
#include "core/job/table_record.hpp"

namespace daysync {

// The dates that an incremental run must read so that each lands exactly once, or `blocked` if its filter
// cannot.
std::variant<DateSpan, Outcome> choose_span(const Work& work, const TableRecord& table, const Slice& slice);

}  // namespace daysync

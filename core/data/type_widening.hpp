#pragma once

#include <optional>

#include "core/data/column.hpp"

namespace daysync {

// Whether a column of type `target` takes every value of type `source` unchanged.
bool holds(const ColumnType& target, const ColumnType& source);

// Guarantee 7. The narrowest type that holds both, to which an engine can change a column of type `present`
// with no stored value altered. Nothing if there is none. It has no `declared` spelling unless it is one of
// the two.
std::optional<ColumnType> widened(const ColumnType& present, const ColumnType& wanted);

}  // namespace daysync

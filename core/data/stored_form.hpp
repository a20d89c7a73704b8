#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

#include "core/data/row_batch.hpp"

namespace daysync {

// Throws Error, or puts NULL in the place of that row's value. `fault` is such as "it would be rounded", and
// `remedy` such as "make the column text".
using RefuseValue = std::function<void(std::size_t row, std::string_view fault, std::string_view remedy)>;

// What only a warehouse knows of a column's type. It turns the column's converted values into the form in
// which they will be read back, such as padded, and refuses those that would not stay the same value.
using StoredForm = std::function<void(RowBatch& rows, std::size_t column, const RefuseValue& refuse)>;

}  // namespace daysync

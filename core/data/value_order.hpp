#pragma once

#include "core/data/value.hpp"

namespace daysync {

// The order of cursors and versions. NULL is first and NaN is the last number; text goes by its bytes, and
// values of unlike kinds by their kinds.
bool precedes(Value left, Value right);

}  // namespace daysync

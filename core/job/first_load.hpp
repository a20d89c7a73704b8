#pragma once

#include <optional>

#include "core/job/recipe.hpp"

namespace daysync {

// `blocked` if the job adds to a table that has lost what a once node loaded into it. Going on would give a
// table that only looks complete.
std::optional<Outcome> guard_first_loads(const Work& work);

}  // namespace daysync

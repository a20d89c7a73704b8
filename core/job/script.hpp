#pragma once

#include <vector>

#include "core/job/job.hpp"
#include "core/sql/statements.hpp"

namespace daysync {

// A sql node's statements for the job's date.
std::vector<Statement> statements_of(const Job& job);

}  // namespace daysync

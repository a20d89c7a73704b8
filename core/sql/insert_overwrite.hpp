#pragma once

#include <optional>

#include "core/sql/lexer.hpp"
#include "core/sql/statements.hpp"

namespace daysync {

// Nothing if the statement is of another kind. Throws Error if it is a malformed `insert overwrite`.
std::optional<InsertOverwrite> parse_insert_overwrite(SqlTokens statement, const Dialect& dialect);

}  // namespace daysync

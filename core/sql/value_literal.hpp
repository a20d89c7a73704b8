#pragma once

#include <optional>
#include <string>

#include "core/data/value.hpp"
#include "core/sql/dialect.hpp"

namespace daysync {

// A value that is not NULL, as most engines read it: 12.5, x'00ff', and the rest as a string of its one text
// form. Nothing for a text with a NUL, or a number that is not finite.
std::optional<std::string> standard_literal(const Dialect& dialect, Value value);

}  // namespace daysync

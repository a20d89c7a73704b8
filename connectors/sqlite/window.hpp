#pragma once

#include <string>

#include "connectors/sqlite/database.hpp"
#include "core/engine/source.hpp"

namespace daysync::sqlite {

// Both need add_text_orders().

// The condition of Source::condition_for().
std::string window_condition(const Window& window);

// Throws Error for a value that is no time and might be meant for the window. With an index on the column,
// that leaves out text which starts with a valid date far from it: the window of that date reports it.
void require_times(const Database& database, const Window& window, const std::string& relation);

}  // namespace daysync::sqlite

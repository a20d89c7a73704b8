#pragma once

#include <functional>

#include "connectors/postgres/table.hpp"

namespace daysync::postgres {

// Runs `alter` in the open transaction. A table that ALTER TABLE rewrites looks empty to every earlier
// snapshot, so its rows are then loaded again, frozen, by way of a temporary file. Its triggers and foreign
// keys are set aside meanwhile. Throws Error for a table in a publication, or with a foreign key of another
// owner.
void keep_rows_visible(Session& session, const Table& table, const std::function<void()>& alter);

}  // namespace daysync::postgres

#pragma once

#include <functional>

#include "connectors/postgres/table.hpp"

namespace daysync::postgres {

// Runs `alter` in the open transaction. A table that ALTER TABLE rewrites looks empty to every earlier
// snapshot, so its rows are then loaded again, frozen, by way of a temporary file. That is not possible for
// one with triggers, foreign keys, row security or a publication.
void keep_rows_visible(Session& session, const Table& table, const std::function<void()>& alter);

}  // namespace daysync::postgres

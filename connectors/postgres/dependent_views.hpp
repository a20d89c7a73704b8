#pragma once

#include <functional>
#include <span>

#include "connectors/postgres/table.hpp"

namespace daysync::postgres {

// The server changes no column's type while a view uses it. `widened` are such columns, with their new types.

// Throws Error if something uses one that could not be made again just as it is.
void require_movable_views(Session& session, const Table& table, std::span<const Column> widened);

// In the open transaction: drops the views on them, runs `alter`, and makes the views again.
void carry_views_over(Session& session, const Table& table, std::span<const Column> widened,
                      const std::function<void()>& alter);

}  // namespace daysync::postgres

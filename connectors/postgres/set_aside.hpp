#pragma once

#include <string_view>

#include "connectors/postgres/session.hpp"

namespace daysync::postgres {

// A WITH clause: `family (id)` is the table $1 and all that ALTER TABLE changes with it.
inline constexpr std::string_view with_family = R"(
WITH RECURSIVE family (id) AS (SELECT $1::oid UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = id))";

// Each row of `steps` has a statement that takes something away and one that puts it back; either may be
// NULL. The first are run from the last row up, and the second from the first row down.
void take_away(Session& session, const Result& steps);
void put_back(Session& session, const Result& steps);

}  // namespace daysync::postgres

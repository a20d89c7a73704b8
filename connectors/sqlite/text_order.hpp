#pragma once

#include <string>

#include "connectors/sqlite/database.hpp"
#include "core/engine/source.hpp"

// SQLite has neither decimals nor times, only text for them. The collations and functions that put such text
// in order exist on our own connections alone, so they must never reach a schema.
namespace daysync::sqlite {

void add_text_orders(const Database& database);

// SQL for `value`, from a column of that declared type, under the collation that orders it.
std::string in_value_order(const std::string& value, const std::string& declared);

// Conditions on text. The first is true unless it starts with an ISO date and is a date or time to its end.
std::string is_no_time(const std::string& value);
std::string is_before(const std::string& value, const DayEdge& edge);

}  // namespace daysync::sqlite

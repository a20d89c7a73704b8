#pragma once

#include <string_view>

#include "connectors/sqlite/database.hpp"

namespace daysync::sqlite {

// Throws Error unless the statement gives rows and changes nothing.
Statement prepare_select(const Database& database, std::string_view sql);
// Throws Error if the statement would begin or end a transaction.
Statement prepare_in_transaction(const Database& database, std::string_view sql);

}  // namespace daysync::sqlite

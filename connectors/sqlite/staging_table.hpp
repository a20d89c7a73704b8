#pragma once

#include <span>
#include <string>
#include <vector>

#include "connectors/sqlite/session.hpp"

namespace daysync::sqlite {

// Makes a table in the connection's temporary file, which no failure or kill can leave behind. It has no
// constraints, and goes with a rollback.
Slice create_staging_table(Session& session, const std::string& name, std::span<const Column> columns);
void drop_staging_table(Session& session, const Slice& staged);

// Inserts the result of `select`, which has the columns `from`, into the columns `to`, converting values
// exactly or throwing Error. `origin` and `key` name a row in that message.
void copy_converting(Session& session, const std::string& select, std::vector<Column> from,
                     const Slice& target, std::vector<Column> to, const std::string& origin,
                     const std::vector<std::string>& key);

}  // namespace daysync::sqlite

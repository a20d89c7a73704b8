#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "connectors/sqlite/session.hpp"

namespace daysync::sqlite {

// SQLite makes no automatic index for the right side of a FULL or RIGHT JOIN, and so reads all of it for each
// row of the left. This indexes that side, or a copy of it if it is a view or a SELECT, while `run` runs the
// statement that it is given. A join that it cannot help is noted in the log.
std::int64_t with_join_indexes(Session& session, const std::string& statement,
                               const std::function<std::int64_t(const std::string&)>& run);

}  // namespace daysync::sqlite

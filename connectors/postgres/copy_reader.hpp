#pragma once

#include <functional>
#include <memory>
#include <string>

#include "connectors/postgres/session.hpp"
#include "core/engine/row_reader.hpp"

namespace daysync::postgres {

// Streams a SELECT through binary COPY, in the open transaction. `confirm` is called after the last row, and
// may throw to say that the rows are not to be trusted.
std::unique_ptr<RowReader> read_select(Session& session, const std::string& select,
                                       std::function<void()> confirm);

// The same in a read-only transaction or savepoint of its own, which takes its locks with it when the rows
// end.
std::unique_ptr<RowReader> read_select_apart(Session& session, const std::string& select);

}  // namespace daysync::postgres

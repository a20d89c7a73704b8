#pragma once

#include <memory>
#include <span>
#include <string>

#include "connectors/sqlite/session.hpp"

namespace daysync::sqlite {

// The draft is the table itself, inside the session's transaction, which the write-ahead log hides from
// readers.
std::unique_ptr<Draft> open_draft(Session& session, const DraftPlan& plan);

// Warehouse::read(), with `clause` after its SELECT.
std::unique_ptr<RowReader> read_slice(Session& session, const Slice& slice,
                                      std::span<const std::string> names, const std::string& clause = {});

}  // namespace daysync::sqlite

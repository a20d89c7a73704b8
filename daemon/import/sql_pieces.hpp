#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/sql/lexer.hpp"
#include "daemon/import/job_context.hpp"

// Reads the bits of SQL of which jobs are made.
namespace daysync::datax {

// The runs between the `separator`s that are outside brackets.
std::vector<SqlTokens> split_tokens(SqlTokens tokens, std::string_view separator);

// What a string, a number or a lone parameter stands for.
std::optional<std::string> constant_of(SqlTokens tokens);

// ds = '20161114' and region = 1. Empty if the condition is anything else.
Partition equalities_in(SqlTokens condition, const Dialect& dialect);

// A table's name as `from` and `to` spell it, folded as the engine would. Nothing if it is more than a name.
std::optional<std::string> table_path_of(std::string_view sql, const Dialect& dialect);

// Puts the scheduled day or time in place of the clock, so that a rerun picks the same rows. In a query, only
// what follows WHERE counts.
std::string without_clock(const std::string& sql, bool query, const JobValue& origin,
                          const Connector& connector, JobContext& job);

}  // namespace daysync::datax

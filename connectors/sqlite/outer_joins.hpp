#pragma once

#include <string>
#include <vector>

#include "connectors/sqlite/column_types.hpp"
#include "core/sql/lexer.hpp"

namespace daysync::sqlite {

// A FULL or RIGHT JOIN. Its tokens are views of the statement's.
struct OuterJoin {
  SqlTokens operand;                 // on the right: [schema .] name, or a bracketed SELECT
  std::string alias;                 // empty if it has none
  std::vector<std::string> columns;  // those compared that are, or may be, the operand's

  // As the statement and its plan call the operand.
  std::string name() const {
    return alias.empty() && operand.back().is_name() ? operand.back().name(dialect) : alias;
  }
};

// In the order of their operands.
std::vector<OuterJoin> find_outer_joins(SqlTokens statement);

}  // namespace daysync::sqlite
